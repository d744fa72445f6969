import numpy as np
import pytest

from aphasia_dist.corpus.audio import read_audio
from aphasia_dist.corpus.chat import read_chat
from aphasia_dist.corpus.voice_activity import voiced_spans
from aphasia_dist.diarization.grouping import group
from aphasia_dist.diarization.job import SeparationJob
from aphasia_dist.settings.voices import VoiceSettings


def separator(**values):
    return SeparationJob.of(VoiceSettings(**values)).start(1).separate


@pytest.fixture(scope="module")
def separate():
    return separator()


def turns_of(folder, name):
    samples = read_audio(folder / f"{name}.opus").samples
    utterances = read_chat(folder / f"{name}.cha", name, []).utterances
    return [(u.speaker, samples[int(u.start * 16_000) : int(u.end * 16_000)]) for u in utterances]


def right_share(found, turns):
    """Of the samples that are not silent. The examiner speaks first."""
    samples = np.concatenate([wave for _, wave in turns])
    truth = np.concatenate([np.full(len(wave), 1 + (code == "PAR")) for code, wave in turns])
    given = np.zeros(len(samples))
    for span in found.spans:
        given[int(span.start * 16_000) : int(span.end * 16_000)] = span.voice
    return (given == truth)[np.abs(samples) > 0.002].mean()


@pytest.mark.parametrize(("name", "gain"), [("synth01a", 1), ("synth20a", 0.2), ("synth08a", 5)])
def test_turns_with_no_gap_between_them_go_to_the_right_voice(separate, example_corpus, name, gain):
    turns = [
        (code, wave * gain ** (code == "INV")) for code, wave in turns_of(example_corpus, name)
    ]
    found = separate(np.concatenate([wave for _, wave in turns]))
    assert found.voices == 2
    assert right_share(found, turns) > 0.97


def test_one_voice_is_cut_as_if_none_were_looked_for(separate, example_corpus):
    samples = read_audio(example_corpus.parent / "new_person.opus").samples
    found = separate(samples)
    assert (found.voices, found.is_close) == (1, False)
    assert [span[:2] for span in found.spans] == voiced_spans(samples, 16_000)
    forced = separator(voices=2)(samples)
    assert (forced.voices, forced.is_close) == (2, True)


@pytest.mark.parametrize("voices", [None, 2])
def test_next_to_nothing_has_one_voice_at_most(speech, voices):
    separate, word = separator(voices=voices), speech[8_000:16_000]
    spoiled = np.append(word, np.float32([np.nan, np.inf] * 400))
    samples = np.zeros(100, np.float32), np.zeros(32_000, np.float32), word, spoiled
    assert [separate(each).voices for each in samples[:3]] == [0, 0, 1]
    assert separate(spoiled).voices <= 1


def probes(*sizes):
    """Of unrelated voices, each with the usual cosine within it."""
    random = np.random.default_rng(0)
    centres = np.repeat(random.normal(size=(len(sizes), 256)), sizes, axis=0)
    vectors = centres + 0.62 * random.normal(size=centres.shape)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("sizes", "asked", "found"),
    [
        ((40,), None, [40]),
        ((30, 8, 4), None, [30, 8, 4]),
        ((1_500, 200, 2), None, [1_500, 200]),  # two odd sounds in an hour are nobody
        ((20, 12, 1), 2, [20, 12]),  # nor does one take the examiner's place
    ],
)
def test_voices_are_counted(sizes, asked, found):
    counts = np.bincount(group(probes(*sizes), asked).labels)
    assert counts.tolist() == pytest.approx(found, abs=2)
