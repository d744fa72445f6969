import shutil
from pathlib import Path

import numpy as np
import pylangacq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aphasia_dist.asr.chat_output import chat_text, file_stems
from aphasia_dist.asr.speech_gate import may_be_speech
from aphasia_dist.asr.transcription_job import Line
from aphasia_dist.corpus.bare import bare_recording, with_spans
from aphasia_dist.corpus.chat import read_chat
from aphasia_dist.corpus.words import plain_words
from tests.manual.formats import assert_documented

TINY, WAV2VEC2 = "openai/whisper-tiny", "wav2vec2"


def noise(seconds, slope=0.0, seed=0):
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(16_000 * seconds))
    wave = np.fft.irfft(spectrum / np.arange(20, 20 + len(spectrum)) ** slope)
    return (0.1 * wave / wave.std()).astype(np.float32)


def strictly(path):
    return pylangacq.read_chat(str(path), strict=True).utterances()


def test_a_tuned_model_keeps_fillers_repetitions_and_fragments(aphasia, tuned, lessons, tmp_path):
    table = aphasia("transcribe", lessons, "--model", tuned, out=tmp_path)("transcripts.csv")
    assert list(table[0])[:6] == ["id", "model", "recording", "start", "end", "text"]
    assert [row["text"] for row in table] == ["um the the boy", "r no no no no brain"] * 4
    assert [row["id"] for row in table[:2]] == ["ann-0002", "ann-0003"]
    assert sum(row["seen_in_training"] == "true" for row in table) == 6  # all but the test person
    assert "*PAR:\t&-um the the boy . \x152796_4826\x15" in (tmp_path / "ann.cha").read_text()
    problems = []
    again = read_chat(tmp_path / "ann.cha", "ann", problems)
    assert (again.aq, again.aphasia_type, again.age_years, problems) == (58.5, "Broca", 61.5, [])
    assert [each.task for each in again.utterances] == ["Umbrella"] * 2
    assert [each.time_marks for each in strictly(tmp_path / "ann.cha") if each.participant] == [
        (2796, 4826),
        (7257, 9634),
    ]
    assert_documented(tmp_path, "transcribe")


def test_a_bare_interview_gets_two_tiers(aphasia, example_corpus, tmp_path):
    arguments = "transcribe", example_corpus / "synth01a.opus", "--model", TINY
    rows = aphasia(*arguments, out=tmp_path)("transcripts.csv")
    asked = ["tell me the story in these pictures", "tell me how you make a sandwich"]
    assert [row["text"] for row in rows if row["speaker"] == "INV"] == asked
    assert {each.participant for each in strictly(tmp_path / "synth01a.cha")} >= {"PAR", "INV"}
    assert "PAR Participant, INV Investigator" in (tmp_path / "synth01a.cha").read_text()
    assert (tmp_path / "report.html").read_text().count("<audio") == 2
    rows = aphasia(*arguments, "--participant", "least", out=tmp_path)("transcripts.csv")
    assert [row["text"] for row in rows if row["speaker"] == "PAR"] == asked


def test_other_speakers_can_be_chosen(aphasia, tuned, lessons, tmp_path):
    read = aphasia(
        "transcribe", lessons / "ann.cha", "--model", tuned, "--tier", "inv", out=tmp_path
    )
    assert [row["speaker"] for row in read("transcripts.csv")] == ["INV"]
    assert "58.5" not in (tmp_path / "ann.cha").read_text()


@pytest.mark.parametrize("model", [TINY, WAV2VEC2])
def test_bare_recordings_among_silence_noise_and_damage(
    aphasia, model, speech, write_media, tmp_path
):
    folder, out = tmp_path / "in", tmp_path / "out"
    said = [speech[16 * 2_796 : 16 * 4_826], speech[16 * 12_378 : 16 * 14_576]]
    write_media(folder / "talk.wav", np.concatenate([said[0], np.zeros(16_000 * 40), said[1]]))
    write_media(folder / "silence.wav", np.zeros(16_000 * 60))
    write_media(folder / "white.wav", noise(60))
    write_media(folder / "brown.wav", noise(60, slope=1))
    (folder / "broken.wav").write_bytes(b"RIFF")
    read = aphasia("transcribe", folder, "--model", model, out=out)
    first, second = read("transcripts.csv")
    assert first["text"] == "the boy was getting ready for school"
    assert second["text"] == "his mother was not very pleased"
    assert float(first["end"]) < 3 < 41 < float(second["start"])
    faults = {row["file"].rpartition("/")[2]: row["problem"] for row in read("problems.csv")}
    assert faults.keys() == {"broken.wav", "silence.wav", "white.wav", "brown.wav"}
    assert "no words were heard" in faults["white.wav"]
    assert not (out / "broken.cha").exists()
    assert not [each for each in strictly(out / "silence.cha") if each.participant]


def test_an_utterance_longer_than_whisper_takes_is_heard_to_its_end(
    aphasia, write_chat, speech, tmp_path
):
    samples = np.concatenate([speech[: 16 * 4_826], np.zeros(16_000 * 27), speech[16 * 12_378 :]])
    chat = write_chat(tmp_path / "long.cha", [(2_796, 34_100, "xxx")], samples)
    (row,) = aphasia("transcribe", chat, "--model", TINY, out=tmp_path / "out")("transcripts.csv")
    assert row["text"].startswith("the boy was")
    assert row["text"].endswith("very pleased")


def test_no_transcript_is_overwritten(aphasia, tuned, lessons, tmp_path, capsys):
    corpus, out = shutil.copytree(lessons, tmp_path / "corpus"), tmp_path / "out"
    for source in (corpus, corpus / "ann.cha"):
        aphasia("transcribe", source, "--model", tuned, out=corpus, status=1)
        assert "choose" in capsys.readouterr().err
    read = aphasia("transcribe", corpus / "ann.wav", "--model", tuned, out=corpus)
    causes = [row["problem"] for row in read("problems.csv")]
    assert sum("left as it is" in each for each in causes) == 1
    assert sum("from another run" in each for each in causes) == 3
    assert (corpus / "ann.cha").read_bytes() == (lessons / "ann.cha").read_bytes()

    aphasia("transcribe", corpus, "--model", tuned, out=out)
    corrected = (out / "bob.cha").read_text().replace("boy", "toy")
    (out / "bob.cha").write_text(corrected)
    (problem,) = aphasia("transcribe", corpus, "--model", tuned, out=out)("problems.csv")
    assert problem["file"].endswith("bob.cha")
    assert (out / "bob.cha").read_text() == corrected


def test_transcripts_of_a_name_with_a_comma_find_their_media(aphasia, tuned, lessons, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(lessons / "ann.wav", tmp_path / "in" / "Noël, 2.wav")
    first = aphasia("transcribe", tmp_path / "in", "--model", tuned, out=tmp_path / "a")
    again = ["--media", tmp_path / "in", "--model", tuned, "--tier", "all"]
    second = aphasia("transcribe", tmp_path / "a", *again, out=tmp_path / "b")
    assert len(second("transcripts.csv")) == len(first("transcripts.csv")) > 0


def test_a_rerun_repeats_only_what_changed(aphasia, tuned, small_whisper, lessons, tmp_path):
    corpus, out = shutil.copytree(lessons, tmp_path / "corpus"), tmp_path / "out"

    def run(model):
        table = aphasia("transcribe", corpus, "--model", model, out=out)("transcripts.csv")
        return table, {(path, path.stat().st_mtime_ns) for path in out.glob(".heard/*.json")}

    table, first = run(tuned)
    (corpus / "ann.cha").write_text((corpus / "ann.cha").read_text().replace("9634", "9600"))
    assert len(run(tuned)[1] & first) == len(first) - 1
    other, last = run(small_whisper)
    assert not last & first
    assert other[2]["text"] != table[2]["text"]


@given(slope=st.floats(0, 1), seconds=st.integers(1, 12), seed=st.integers(0, 1000))
def test_steady_noise_is_no_speech(slope, seconds, seed):
    assert not may_be_speech(noise(seconds, slope, seed))


def test_one_word_in_as_much_noise_may_be_speech(speech):
    word, wave = speech[16 * 2_900 : 16 * 3_300], noise(10)
    wave[80_000 : 80_000 + len(word)] += 0.1 * word / word.std()
    assert may_be_speech(wave)


@given(st.text(st.sampled_from("ab0 1é中<>[]()&+-@$%*:;'\"./!?_=^~|\x15\t\n‡„⌈"), max_size=30))
def test_whatever_a_recognizer_writes_makes_valid_chat(tmp_path_factory, written):
    recording = with_spans(bare_recording(Path("b.wav"), "a, b.c|é"), [("a-1", 0, 1)])
    (stem,) = file_stems([recording]).values()
    path = tmp_path_factory.getbasetemp() / f"{stem}.cha"
    line = Line("a-1", 0, 1, " ".join(plain_words(written)), 0)
    path.write_text(chat_text(recording, stem, [line], written, "en"))
    assert [each.time_marks for each in strictly(path) if each.participant] == [(0, 1000)]
    problems = []
    assert len(read_chat(path, "a", problems).utterances) == 1
    assert not problems


def test_a_loop_costs_no_later_utterance(aphasia, small_whisper, write_media, speech, tmp_path):
    recording = write_media(tmp_path / "visit.wav", speech[:320_000])
    flags = ["--model", small_whisper, "--voices", 1, "--precision", "fp32"]
    read = aphasia("transcribe", recording, *flags, out=tmp_path / "out")
    starts = [float(row["start"]) for row in read("transcripts.csv")]
    loops = [row["problem"] for row in read("problems.csv") if "loop" in row["problem"]]
    assert len(starts) == len(loops) == 3  # this network has learned nothing, and always loops
