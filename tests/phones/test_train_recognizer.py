import json
import shutil

import numpy as np
import polars as pl
import pytest
from safetensors.torch import load_file

from aphasia_dist.cli.main import main
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.phones import steps
from aphasia_dist.posteriors.index import Features
from aphasia_dist.pronouncing.languages import pronouncer_for
from aphasia_dist.runtime.cluster import local_cores
from aphasia_dist.settings.corpus import CorpusSettings
from aphasia_dist.workflows import recognizer_set
from benchmarks.untrained import save_whisper
from tests.manual.formats import assert_documented

HYBRID = ["--kind=tdnn-blstm", "--size=small", "--batch-size=8", "--runner=process"]
FLUENT = [f"synth{number}a" for number in range(13, 21)]


def aphasia(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def corpora(example_corpus, tmp_path_factory):
    """Five people, and then three as a second corpus."""
    first, second = (tmp_path_factory.mktemp(name) for name in ("first", "second"))
    for index, name in enumerate(FLUENT):
        for path in example_corpus.glob(f"{name}.*"):
            shutil.copy(path, first if index >= 3 else second)
    return first, second


@pytest.fixture(scope="module")
def lexicon(corpora, tmp_path_factory):
    """Of the corpora's own words, which keeps the graph small."""
    english, path = pronouncer_for("eng", None), tmp_path_factory.mktemp("lexicon") / "words.txt"
    recordings = read_corpus(CorpusSettings(corpus=corpora, out=path.parent)).recordings
    words = {word for each in recordings for u in each.utterances for word in english.spoken(u)}
    lines = (
        f"{w} {' '.join(way)}\n" for w in sorted(words - {"bread"}) for way in english.listed(w)
    )
    path.write_text("".join(lines))
    return path


@pytest.fixture(scope="module")
def train_hybrid(corpora, lexicon, kaldi):
    def train_hybrid(out, *flags):
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(recognizer_set.MIN_MINUTES, "tdnn-blstm", 1)
            command = ["train-recognizer", *corpora, "--lexicon", lexicon, *HYBRID, *flags]
            return aphasia(*command, "--out", out)

    return train_hybrid


@pytest.fixture(scope="module")
def hybrid(train_hybrid, tmp_path_factory):
    out = tmp_path_factory.mktemp("hybrid") / "two words"
    assert train_hybrid(out, "--epochs=8") == 0
    return out


def curves(out):
    (path,) = out.glob("training-*/curves.json")
    return json.loads(path.read_bytes())


def extracted(corpus, model, out, *flags):
    assert aphasia("extract", corpus, "--recognizer", model, "--out", out, *flags) == 0
    features = Features.open(out)
    return features, [features.sample(row) for row in features.table.iter_rows(named=True)]


def test_the_hybrid_and_its_gmm_learn_and_are_scored_on_test_people(hybrid):
    errors = pl.read_csv(hybrid / "errors.csv")
    assert errors.select("model", "split").rows() == [("tdnn-blstm", "test"), ("gmm", "test")]
    assert errors["phone_error_rate"][1] < 0.8  # from two minutes of other voices
    assert curves(hybrid)["loss"][-1] < 0.9 * curves(hybrid)["loss"][0]
    splits = dict(pl.read_csv(hybrid / "splits.csv").select("person", "split").rows())
    assert sorted(splits.values()) == ["test", *["train"] * 6, "validation"]
    assert {splits[name[:-1]] for name in FLUENT[:3]} == {"train"}


def test_missing_words_are_listed_with_counts(hybrid):
    assert_documented(hybrid, "train-recognizer")
    (row,) = pl.read_csv(hybrid / "missing_words.csv").filter(word="bread").rows(named=True)
    assert row["count"] > 1
    assert row["guess"].startswith("B R")


def test_another_recipe_repeats_no_stage(hybrid, train_hybrid, tmp_path, monkeypatch):
    shutil.copytree(hybrid, tmp_path / "out")
    monkeypatch.setattr(steps, "write_atomically", None)
    monkeypatch.setattr("aphasia_dist.workflows.train_recognizer.train_all", None)
    with pytest.raises(TypeError, match="not callable") as stopped:
        train_hybrid(tmp_path / "out", "--epochs=1", "--dropout=0.2")
    assert stopped.traceback[-1].name == "train_recognizer"


def test_an_interrupted_gmm_resumes_to_the_same_alignments(
    hybrid, train_hybrid, tmp_path, monkeypatch
):
    ran, stopped, run_kaldi = [], set(), steps.run_kaldi

    def interrupted_once(*command, folder):
        ran.append(command)
        if command[0] == "build-tree" and folder not in stopped:
            stopped.add(folder)
            raise KeyboardInterrupt
        return run_kaldi(*command, folder=folder)

    monkeypatch.setattr(steps, "run_kaldi", interrupted_once)
    assert train_hybrid(tmp_path) == 130
    before = len(ran)
    assert train_hybrid(tmp_path) == 130  # now in the second corpus
    assert ran[before][0] == "build-tree"
    (path,) = tmp_path.glob("stages/gmm-*/final.txt")
    assert path.read_bytes() == (hybrid / path.relative_to(tmp_path)).read_bytes()


def test_both_engines_extract_with_the_hybrid_and_its_people_are_marked(hybrid, corpora, tmp_path):
    corpus = corpora[1] / f"{FLUENT[0]}.cha"
    features, ours = extracted(corpus, hybrid, tmp_path / "native")
    _, kaldis = extracted(corpus, hybrid, tmp_path / "kaldi", "--engine=kaldi")
    assert features.summary["units"][:2] == ["<sil>", "<laugh>"]
    assert features.summary["frame_seconds"] == 0.01
    assert features.summary["recognizer"]["acoustic_scale"] == 0.1
    assert features.table["in_language_model"].all()
    for grams, lattice in zip(ours, kaldis, strict=True):
        assert (
            grams.weak.shape
            == grams.strong.shape
            == (len(grams.weak), len(features.summary["units"]))
        )
        np.testing.assert_allclose(grams.weak.sum(1, np.float32), 1, atol=0.01)
        assert np.abs(grams.strong - lattice.strong).sum(1, np.float32).mean() / 2 < 0.05


@pytest.mark.parametrize("languages", ["yue", "yue, eng"])
def test_another_language_is_refused(hybrid, corpora, tmp_path, capsys, languages):
    text = (corpora[0] / f"{FLUENT[3]}.cha").read_text()
    (tmp_path / "a.cha").write_text(text.replace("@Languages:\teng", f"@Languages:\t{languages}"))
    flags = "--media", corpora[0], "--recognizer", hybrid, "--out", tmp_path / "out"
    assert aphasia("extract", tmp_path / "a.cha", *flags) == 1
    assert "the language is 'yue', the recognizer's 'eng'" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["transcribe", "finetune"])
def test_commands_that_need_words_refuse_it(hybrid, corpora, tmp_path, capsys, command):
    assert aphasia(command, corpora[0], "--model", hybrid, "--out", tmp_path) == 1
    assert "is a phone recognizer" in capsys.readouterr().err


def test_too_little_speech_and_no_kaldi_are_said_first(
    corpora, tmp_path, capsys, monkeypatch, kaldi
):
    command = "train-recognizer", corpora[0], *HYBRID, "--out", tmp_path
    assert aphasia(*command) == 1
    assert "use --kind ctc" in capsys.readouterr().err
    assert not (tmp_path / "stages").exists()
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    assert aphasia(*command) == 1
    assert "run `make kaldi`" in capsys.readouterr().err


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_ctc_learns_a_head_on_either_encoder(
    family, corpora, lexicon, save_network, tmp_path, capsys
):
    if family == "whisper":
        encoder = save_whisper(tmp_path / "whisper", width=64, layers=2)
    else:
        encoder = save_network(conv_dim=[16] * 7, hidden_size=64, num_hidden_layers=2)
    flags = (
        "--kind=ctc",
        "--encoder",
        encoder,
        "--lexicon",
        lexicon,
        "--epochs=1",
        "--runner=process",
    )
    assert aphasia("train-recognizer", corpora[0], *flags, "--out", tmp_path / "out") == 0
    assert -max(curves(tmp_path / "out")["score"]) < 6  # a head that was not fitted gives over 10
    (draft,) = tmp_path.glob("out/stages/draft-*/model.safetensors")
    before, after = load_file(draft), load_file(tmp_path / "out/model/model.safetensors")
    changed = [name for name in before if not before[name].equal(after[name])]
    assert {"layers.1." in name or name for name in changed} == {
        True,
        "lm_head.weight",
        "lm_head.bias",
    }
    shutil.rmtree(encoder)
    shutil.rmtree(tmp_path / "out" / "stages")
    features, (grams, *_) = extracted(
        corpora[1] / f"{FLUENT[0]}.cha", tmp_path / "out", tmp_path / "f"
    )
    assert features.summary["frame_seconds"] == 0.02
    assert grams.weak.shape[1] == len(features.summary["units"])
    assert not features.table["in_language_model"].any()
    corpus = shutil.copytree(corpora[1], tmp_path / "cantonese")
    for path in corpus.glob("*.cha"):
        path.write_text(path.read_text().replace("@Languages:\teng", "@Languages:\tyue"))
    flags = "--recognizer", tmp_path / "out", "--language=yue", "--out", tmp_path / "timed"
    assert aphasia("align", corpus, *flags) == 1
    assert "the recognizer's language is 'eng', not 'yue'" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(local_cores() < 2, reason="needs two cores")
def test_ray_runs_the_same_stages_and_zero_3_trains_the_hybrid(hybrid, train_hybrid, tmp_path):
    flags = "--runner=ray", "--workers=2", "--zero-stage=3", "--epochs=2"
    assert train_hybrid(tmp_path, *flags) == 0
    on_ray, here = (pl.read_csv(out / "errors.csv").row(1)[3:] for out in (tmp_path, hybrid))
    assert on_ray == pytest.approx(here, abs=0.05)  # the GMM's; features differ in their rounding
    assert curves(tmp_path)["loss"][1] < curves(tmp_path)["loss"][0]


def test_a_lexicon_of_another_language_is_named_as_the_cause(corpora, tmp_path, capsys):
    (tmp_path / "de.txt").write_text("haus h au s\nbrot b r o t\n")
    flags = "--kind=ctc", "--encoder=openai/whisper-tiny", "--lexicon", tmp_path / "de.txt"
    assert aphasia("train-recognizer", corpora[0], *flags, "--out", tmp_path / "out") == 1
    assert "the lexicon has only 0% of the spoken words" in capsys.readouterr().err
