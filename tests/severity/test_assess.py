import base64
import json
import os
import re
import shutil

import numpy as np
import polars as pl
import pytest

from aphasia_dist.corpus.audio import read_audio
from aphasia_dist.corpus.bands import band_of
from aphasia_dist.problems import UserError
from aphasia_dist.settings.severity import AssessSettings
from aphasia_dist.severity.model import SeverityModel
from aphasia_dist.workflows.assess import assess
from tests.manual.formats import assert_documented

VOICE_COLUMNS = {"voices", "participant_voice", "other_speech_seconds"}


@pytest.fixture
def run(trained, tmp_path):
    def run(corpus, **changes):
        values = {"corpus": corpus, "model": trained / "model", "out": tmp_path / "out"} | changes
        assess(AssessSettings(**values))
        return pl.read_csv(tmp_path / "out/assessment.csv")

    return run


def test_a_bare_recording_gets_an_estimate_and_clips(run, example_corpus, trained, tmp_path):
    moved = shutil.copytree(trained / "model", tmp_path / "moved")
    (row,) = run(example_corpus.parent / "new_person.opus", model=moved).to_dicts()
    assert (row["person"], row["seen_in_training"]) == ("new_person", False)
    assert row["aq_low"] < row["predicted_aq"] < row["aq_high"]
    assert row["predicted_aq"] == pytest.approx(62, abs=15)  # the AQ that it was made with
    words = pl.read_csv(tmp_path / "out/suspects.csv")
    assert words.columns[:6] == ["id", "person", "start", "end", "word", "score"]
    assert words["start"].is_sorted()

    page = (tmp_path / "out/report.html").read_text()
    assert "One voice was found" in page
    clips = re.findall(r"data:audio/mpeg;base64,([^\"]+)", page)
    (tmp_path / "clip.mp3").write_bytes(base64.b64decode(clips[0]))
    assert len(clips) == 5
    assert 0.5 < len(read_audio(tmp_path / "clip.mp3").samples) / 16_000 < 3.2
    assert "http" not in re.sub(r"base64,[^\"]+|http-equiv", "", page)
    shared = (tmp_path / "out/report-to-share.html").read_text()
    assert f"<b>{row['predicted_aq']:.1f}</b>estimated AQ" in shared
    assert not re.search("new_person|<audio|“|Weak|" + re.escape(str(tmp_path)), shared)
    assert_documented(tmp_path / "out", "assess")

    (plain,) = run(example_corpus.parent / "new_person.opus", model=moved, voices=1).to_dicts()
    assert {name for name in row if row[name] != plain[name]} == VOICE_COLUMNS
    assert "so every voice in the recording was" in (tmp_path / "out/report.html").read_text()


def test_the_examiner_in_a_bare_recording_is_not_scored(run, example_corpus, trained, tmp_path):
    media, out = example_corpus / "synth01a.opus", tmp_path / "out"
    headline = assess(AssessSettings(corpus=media, model=trained / "model", out=out)).headline
    (row,) = pl.read_csv(out / "assessment.csv").to_dicts()
    assert (row["voices"], row["participant_voice"], row["all_voices_scored"]) == (2, 2, False)
    shown, band = re.search(r"AQ ([\d.]+) \((.*?)\)", headline).groups()
    assert (shown, band) == (f"{row['predicted_aq']:.1f}", band_of(float(shown)))
    # The examiner speaks from 0.3 to 3.0 s, and from 21.4 to 23.4 s.
    times = pl.read_csv(out / "suspects.csv")["start"]
    assert times.min() > 3
    assert not times.is_between(21.4, 23.4).any()
    assert pl.read_csv(out / "voices.csv")["speaker"].to_list() == ["INV", "PAR"]
    page = (out / "report.html").read_text()
    assert "<b>voice 2</b> was taken as the participant: speaks more slowly" in page
    assert (page.count("<audio"), page.count("--participant synth01a=1")) == (5 + 2, 1)
    assert not re.search("synth|<audio", (out / "report-to-share.html").read_text())

    shards = sorted(out.glob("features/shards/*"))
    (other,) = run(media, participant="synth01a=1").to_dicts()
    assert "too little speech" in other["no_estimate"]
    assert sorted(out.glob("features/shards/*")) == shards
    assert "none of the 2 voices" in run(media, participant=3)["no_estimate"][0]
    with pytest.raises(UserError, match="is it 'synth01a'"):
        run(media, participant="synth1a=1")


def test_silence_noise_and_a_few_seconds_get_no_estimate(run, tmp_path, write_media, speech):
    noise = np.random.default_rng(0).normal(0, 0.1, 30 * 16_000)
    for name, samples in {"silence": 0 * noise, "noise": noise, "short": speech[:64_000]}.items():
        write_media(tmp_path / f"in/{name}.wav", samples)
    (tmp_path / "in/broken.mp3").write_text("not sound")
    rows = run(tmp_path / "in")
    assert rows["recording"].to_list() == ["noise", "short", "silence"]
    assert rows["predicted_aq"].null_count() == 3
    assert rows["no_estimate"].str.contains("too little speech").all()
    assert pl.read_csv(tmp_path / "out/problems.csv").height == 4


def test_a_corpus_shows_visits_and_scores_its_coded_errors(run, example_corpus, tmp_path):
    rows = run([example_corpus / f"synth{name}.cha" for name in ("01b", "01a", "02a")])
    assert rows["seen_in_training"].all()
    evaluation = json.loads((tmp_path / "out/evaluation.json").read_text())
    assert evaluation["estimates"] is None  # the model has seen them all
    assert evaluation["suspects"]["auc_with_transcript"] > 0.85
    assert evaluation["suspects"]["auc_audio_alone"] > 0.65
    change = round(rows["predicted_aq"][1], 1) - round(rows["predicted_aq"][0], 1)
    moved = f"From synth01a to synth01b the estimate moved by <b>{change:+.1f}</b>"
    assert moved in (tmp_path / "out/report.html").read_text()
    assert "synth" not in (tmp_path / "out/report-to-share.html").read_text()
    # The examiner speaks first in each file.
    assert not pl.read_csv(tmp_path / "out/suspects.csv")["id"].str.ends_with("-0001").any()


def test_a_renamed_training_recording_is_known_and_a_stray_one_named(run, example_corpus, tmp_path):
    (tmp_path / "in").mkdir()
    transcript = (example_corpus / "synth02a.cha").read_text()
    (tmp_path / "in/other.cha").write_text(transcript.replace("synth02a", "other"))
    for name in ("other", "stray"):
        shutil.copy(example_corpus / "synth02a.opus", tmp_path / f"in/{name}.opus")
    assert run(tmp_path / "in").select("recording", "seen_in_training").rows() == [("other", True)]
    assert pl.read_csv(tmp_path / "out/problems.csv")["file"].item().endswith("stray.opus")


def test_a_cut_file_is_marked_and_a_failure_leaves_no_old_report(run, example_corpus, tmp_path):
    whole = (example_corpus.parent / "new_person.opus").read_bytes()
    (tmp_path / "a.opus").write_bytes(whole[: len(whole) * 4 // 5])
    assert "could not be used" in run(tmp_path / "a.opus")["caution"].item()
    assert "could not be used" in (tmp_path / "out/report-to-share.html").read_text()
    (tmp_path / "b.wav").touch()
    with pytest.raises(UserError, match="no recording could be assessed"):
        run(tmp_path / "b.wav")
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == {"features", "problems.csv"}


def test_another_language_gets_no_estimate(run, shared):
    assert "unlike" in run(shared / "data/cantonese/d1.mp3")["no_estimate"].item()


@pytest.mark.slow
def test_known_aqs_are_scored_and_recalibrate_the_intervals(run, example_corpus, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(11, 20):
        shutil.copy(example_corpus / f"synth{number}a.opus", tmp_path / f"in/new{number}.opus")
    speakers = tmp_path / "speakers.csv"
    speakers.write_text("person;AQ\n" + "".join(f"new{n};50,0\n" for n in range(11, 20)))
    rows = run(tmp_path / "in", speakers=speakers, recalibrate=True)
    errors = (rows["predicted_aq"] - 50).abs()
    scores = json.loads((tmp_path / "out/evaluation.json").read_text())["estimates"]
    assert scores["mean_absolute_error"] == pytest.approx(errors.mean(), abs=0.01)
    assert scores["coverage"] < 0.5
    again = run(tmp_path / "in", speakers=speakers, model=tmp_path / "out/model")
    assert again["predicted_aq"].to_list() == rows["predicted_aq"].to_list()
    assert again["aq_low"].max() == pytest.approx(50, abs=0.01)
    with pytest.raises(UserError, match="needs 9 people"):
        run(tmp_path / "in/new11.opus", recalibrate=True)


@pytest.mark.parametrize("name", ["model.json", "arrays.safetensors", "recognizer/graph.npz"])
def test_a_damaged_model_is_refused(trained, tmp_path, name):
    copy = shutil.copytree(trained / "model", tmp_path / "m", copy_function=os.symlink)
    content = (copy / name).read_bytes()
    (copy / name).unlink()
    (copy / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(UserError, match="damaged"):
        SeverityModel.load(copy)


def test_the_training_folder_is_told_from_the_model(trained):
    with pytest.raises(UserError, match=r"did you mean .*model"):
        SeverityModel.load(trained)
