import pytest

from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.pronouncing.languages import pronouncer_for
from aphasia_dist.settings.corpus import CorpusSettings


@pytest.fixture(scope="session")
def english():
    return pronouncer_for(None, None)


@pytest.fixture(scope="session")
def cantonese():
    return pronouncer_for("yue", None)


@pytest.fixture
def from_lexicon(tmp_path):
    def open_it(content, language=None):
        path = tmp_path / "lexicon"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pronouncer_for(language, path)

    return open_it


@pytest.fixture(scope="session")
def read_utterances(tmp_path_factory):
    def read(path):
        corpus = read_corpus(CorpusSettings(corpus=(path,), out=tmp_path_factory.mktemp("out")))
        return [each for recording in corpus.recordings for each in recording.utterances]

    return read


@pytest.fixture
def utterance(tmp_path, read_utterances):
    def read(tier, language="eng"):
        headers = f"@Begin\n@Languages:\t{language}\n@Participants:\tPAR Participant\n"
        (tmp_path / "a.cha").write_text(f"{headers}*PAR:\t{tier}\n@End\n")
        return read_utterances(tmp_path / "a.cha")[0]

    return read
