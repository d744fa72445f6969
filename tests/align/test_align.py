"""The command, with the default recognizer on synthetic speech."""

import re
import shutil

import polars as pl
import pylangacq
import pytest

from aphasia_dist.acoustic.checkpoint import find_ctc_checkpoint
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.problems import UserError
from aphasia_dist.settings.align import AlignSettings
from aphasia_dist.workflows.align import align
from tests.manual.formats import assert_documented

NAME = "synth03a"


def untimed(path):
    return re.sub(" \x15.*\x15", "", path.read_text()).replace(", audio", ", audio, unlinked")


def run(folder, **changes):
    settings = {"corpus": folder / "corpus", "out": folder / "out", "precision": "fp32"}
    return align(AlignSettings(**settings | changes))


def causes(outcome):
    return " ".join(problem.problem for problem in outcome.problems)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, example_corpus):
    try:
        find_ctc_checkpoint(AlignSettings.recognizer)
    except UserError:
        pytest.skip("the default recognizer cannot be downloaded")
    folder = tmp_path_factory.mktemp("align")
    site = folder / "corpus" / "site"
    site.mkdir(parents=True)
    shutil.copy(example_corpus / f"{NAME}.opus", site)
    (site / f"{NAME}.cha").write_text(untimed(example_corpus / f"{NAME}.cha"))
    assert not run(folder).problems
    return folder


@pytest.fixture
def folder(first_run, tmp_path):
    """A copy of the first run, in which the network's work is already done."""
    return shutil.copytree(first_run, tmp_path / "work")


@pytest.fixture
def source(folder):
    return folder / "corpus" / "site" / f"{NAME}.cha"


@pytest.fixture
def copy(folder):
    return folder / "out" / "site" / f"{NAME}.cha"


def test_the_copy_is_a_corpus_with_the_true_times(folder, copy, example_corpus):
    def read(corpus, **flags):
        [recording] = read_corpus(AlignSettings(corpus=corpus, out=folder, **flags)).recordings
        return recording

    found, true = read(folder / "out", media=folder / "corpus"), read(example_corpus / copy.name)
    assert found.media.name == true.media.name
    for own, other in zip(found.utterances, true.utterances, strict=True):
        assert (own.start, own.end) == pytest.approx((other.start, other.end), abs=0.5)
    assert untimed(copy) == untimed(true.source)
    assert pylangacq.read_chat(str(copy), strict=True).utterances()[0].time_marks
    words = pl.read_csv(folder / "out" / "words.csv")
    assert words.columns == ["id", "recording", "word", "start", "end", "score"]
    assert words.select("id", "word").rows() == [
        (each.id, word) for each in true.utterances for word in each.text.split()
    ]
    assert NAME in (folder / "out" / "report.html").read_text()


def test_a_changed_transcript_is_aligned_again_without_the_network(folder, source, copy):
    [sounds] = (folder / "out" / ".sounds").iterdir()
    heard = sounds.stat().st_mtime_ns
    invented = "*PAR:\tpurple giraffes juggle frozen vegetables .\n"
    source.write_text(source.read_text().replace("@End", f"{invented}@End"))
    [problem] = run(folder).problems
    assert problem.line == len(source.read_text().splitlines()) - 1
    assert "left untimed" in problem.problem
    assert copy.read_text().endswith(f"\x15\n{invented}@End\n")
    assert sounds.stat().st_mtime_ns == heard


def test_an_edited_copy_is_never_overwritten(folder, copy):
    copy.write_text("corrected")
    assert "left as it is" in causes(run(folder))
    assert copy.read_text() == "corrected"


def test_the_copy_of_a_renamed_transcript_is_reported(folder, source, copy):
    source.rename(source.with_stem("renamed"))
    [problem] = run(folder).problems
    assert problem.file == str(copy)
    assert "from another run" in problem.problem
    assert copy.with_stem("renamed").read_text() == copy.read_text()


def test_bullets_are_replaced_only_on_request(folder, source, copy):
    right = copy.read_text()
    source.write_text(re.sub("\x15.*\x15", "\x150_100\x15", right, count=1))
    assert "which is kept" in causes(run(folder))
    assert "\x150_100\x15" in copy.read_text()
    assert not run(folder, replace_bullets=True).problems
    assert copy.read_text() == right


def test_one_task_still_times_the_whole_transcript(folder, source, copy):
    right, task = copy.read_text(), re.search("@G:\t(.*)", source.read_text())[1]
    copy.unlink()
    run(folder, task=task)
    assert copy.read_text() == right


def test_bad_recordings_are_reported_and_copied_untimed(folder, source):
    text = source.read_text()
    other = (
        "*PAR:\tpurple giraffes juggle frozen vegetables .\n*PAR:\twhy is mars so cold .\n@End\n"
    )
    bad = {
        "lost": text,
        "empty": text,
        "long": text.replace("@End", f"*PAR:\t{'a ' * 1000}.\n" * 100 + "@End"),
        "french": text.replace("eng", "fra"),
        "wrong": text[: text.index("@G")] + other,
    }
    for name, content in bad.items():
        source.with_stem(name).write_text(content.replace(NAME, name))
    source.with_name("empty.opus").touch()
    shutil.copy(source.with_suffix(".opus"), source.with_name("wrong.opus"))
    found = causes(run(folder))
    for cause in (
        "'lost' not found",
        "file is empty",
        "language is 'fra'",
        "does not match",
        "100,000 words",
    ):
        assert cause in found
    for name in bad:
        copied = folder / "out" / "site" / f"{name}.cha"
        assert copied.read_bytes() == source.with_stem(name).read_bytes()


def test_a_run_without_media_leaves_earlier_copies(folder, source, copy):
    source.with_suffix(".opus").unlink()
    with pytest.raises(UserError, match="not found"):
        run(folder)
    assert "\x15" in copy.read_text()


def test_inputs_are_never_written_over(folder, source):
    before = source.read_bytes()
    with pytest.raises(UserError, match="lies in the corpus"):
        run(folder, out=folder / "corpus")
    with pytest.raises(UserError, match="would overwrite the input"):
        run(folder, corpus=source, out=source.parent)
    assert source.read_bytes() == before


def test_a_table_is_refused(tmp_path):
    (tmp_path / "table.csv").write_text("audio,text,speaker\n")
    with pytest.raises(UserError, match="not a CHAT transcript"):
        run(tmp_path, corpus=tmp_path / "table.csv")


def test_the_manual_has_every_file_and_column(first_run):
    assert_documented(first_run / "out", "align")
