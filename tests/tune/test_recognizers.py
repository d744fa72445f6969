import json
import tomllib
from pathlib import Path

import pytest
import torch

from aphasia_dist.metrics.alignment import errors_and_words
from aphasia_dist.metrics.references import heard_words
from aphasia_dist.posteriors.index import Features
from benchmarks.untrained import save_whisper


def winner_of(trials):
    return next(row for row in trials if row["is_winner"] == "true")


def best_loss(folder):
    (curves,) = Path(folder).glob("training-*/curves.json")
    return -max(json.loads(curves.read_text())["score"])


@pytest.fixture
def people(example_corpus):
    return sorted(example_corpus.glob("*a.cha"))[:5]


@pytest.mark.slow
def test_finetuning_is_tuned_and_reproduced(aphasia, people, table, tmp_path):
    torch.manual_seed(0)
    model = save_whisper(tmp_path / "whisper", width=32, layers=1)
    flags = "--model", model.name, "--epochs", 2, "--no-pad", "--runner", "process", "--out", "o"
    aphasia("tune", "finetune", *people[:3], *flags, "--trials", 3)
    winner = winner_of(table(Path("o/trials.csv")))
    (tested,) = table(Path("o/comparison.csv"))
    assert (tested["metric"], tested["people"]) == ("wer", "1")
    recipe = json.loads(Path("o/model/tuning.json").read_text())["recipe"]
    assert recipe["learning_rate"] == float(winner["learning_rate"])

    aphasia("finetune", "--config", "o/best.toml")
    assert best_loss("o/best") == pytest.approx(float(winner["score"]))
    assert Path("o/best/splits.csv").read_text() == Path("o/splits.csv").read_text()
    assert tomllib.loads(Path("o/best.toml").read_text())["finetune"]["model"] == str(model)
    assert "needs test people" in aphasia("tune", "finetune", *people[:2], *flags, status=1)


def test_the_decoder_is_tuned_on_one_run_of_the_network(aphasia, people, tiny_recognizer, table):
    tune = "tune", "extract", *people[:3], *tiny_recognizer, "--out", "o", "--trials"
    aphasia(*tune, 2)
    written = {path: path.stat().st_mtime_ns for path in Path("o").rglob("*.float32")}
    aphasia(*tune, 6)
    assert written == {path: path.stat().st_mtime_ns for path in Path("o").rglob("*.float32")}
    trials = table(Path("o/trials.csv"))
    assert (len(written), len(trials)) == (3, 6)
    assert len({row["score"] for row in trials}) > 1
    best = tomllib.loads(Path("o/best.toml").read_text())["extract"]
    assert best["lm_scale"] == float(winner_of(trials)["lm_scale"])

    aphasia("extract", "--config", "o/best.toml", "--splits", "o/splits.csv", "--split", "test")
    features = Features.open(Path("o/best"))
    counts = [
        errors_and_words(
            heard_words(row["text"]), [each.word for each in features.sample(row).words]
        )
        for row in features.table.to_dicts()
    ]
    errors, words = map(sum, zip(*counts, strict=True))
    assert errors / words == pytest.approx(float(table(Path("o/comparison.csv"))[0]["winner"]))


@pytest.mark.slow
def test_a_phone_recognizer_is_tuned_and_reproduced(aphasia, people, tiny_recognizer, table):
    flags = "--kind", "ctc", "--encoder", tiny_recognizer[1], "--epochs", 2, "--runner", "process"
    aphasia("tune", "train-recognizer", *people, *flags, "--trials", 3, "--out", "o")
    tested = table(Path("o/comparison.csv"))
    assert [row["metric"] for row in tested] == ["phone_error_rate", "word_error_rate"]
    own = table(Path("o/errors.csv"))[0]["phone_error_rate"]
    assert float(tested[0]["winner"]) == pytest.approx(float(own))
    aphasia("train-recognizer", "--config", "o/best.toml")
    assert best_loss("o/best") == pytest.approx(
        float(winner_of(table(Path("o/trials.csv")))["score"])
    )
