import json
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from aphasia_dist.posteriors.index import Features
from aphasia_dist.workflows.tunables.train_severity import Severity
from tests.manual.formats import assert_documented

CNN = ("--architecture", "siamese-s1", "--epochs", 3, "--folds", 2, "--runner", "process")


def winner_of(trials):
    (winner,) = (row for row in trials if row["is_winner"] == "true")
    return winner


def in_store(query):
    with closing(sqlite3.connect("o/mlflow.db")) as store:
        return store.execute(query).fetchall()


def test_the_regression_is_tuned_logged_and_reproduced(aphasia, features, table):
    printed = aphasia("tune", "train-severity", features, "--trials", 5, "--out", "o")
    trials, tested = table(Path("o/trials.csv")), table(Path("o/comparison.csv"))[0]
    assert float(trials[0]["timing_share"]) == 0.06
    winner = winner_of(trials)
    assert float(winner["score"]) == min(float(row["score"]) for row in trials)
    assert f"On {tested['people']} test people" in printed
    assert "Importance" in Path("o/report.html").read_text()
    assert_documented(Path("o"), "tune", "train-severity")

    aphasia("train-severity", "--config", "o/best.toml")
    again = json.loads(Path("o/best/model/model.json").read_text())
    assert again["scores"]["mean_absolute_error"] == pytest.approx(float(winner["score"]))
    arrays = [Path(each, "model/arrays.safetensors").read_bytes() for each in ("o", "o/best")]
    assert arrays[0] == arrays[1]
    splits = {row["person"]: row["split"] for row in table(Path("o/splits.csv"))}
    assert {splits[row["person"]] for row in table(Path("o/best/predictions.csv"))} == {"train"}

    parents = in_store("select value from tags where key = 'mlflow.parentRunId'")
    assert len(parents) == 5
    assert len(set(parents)) == 1
    assert in_store("select distinct status from runs") == [("FINISHED",)]
    assert not any(name.encode() in Path("o/mlflow.db").read_bytes() for name in splits)


@pytest.mark.slow
def test_test_people_sway_no_trial_and_are_scored_once(aphasia, features, table, monkeypatch):
    looks, score = [], Severity.test
    monkeypatch.setattr(Severity, "test", lambda *given: looks.append(given[1]) or score(*given))
    for _ in range(2):
        aphasia("tune", "train-severity", features, "--trials", 3, "--out", "o")
    trials = table(Path("o/trials.csv"))
    assert len(looks) == len({"1", winner_of(trials)["trial"]})
    assert len(in_store("select * from tags where key = 'mlflow.parentRunId'")) == 3

    # With other AQs for the test people, the trials are the same, and only the test differs.
    test = [row["person"] for row in table(Path("o/splits.csv")) if row["split"] == "test"]
    original, aq = Features.open(features), pl.col("aq")
    wrong = pl.when(pl.col("person").is_in(test)).then(100 - aq).otherwise(aq)
    Features(Path("changed"), original.table.with_columns(aq=wrong), original.summary).write()
    for name in ("shards", "graph.npz"):
        Path("changed", name).symlink_to(features / name)
    flags = "--trials", 3, "--splits", "o/splits.csv", "--out", "p"
    aphasia("tune", "train-severity", "changed", *flags)
    assert [r["score"] for r in table(Path("p/trials.csv"))] == [r["score"] for r in trials]
    assert table(Path("p/comparison.csv")) != table(Path("o/comparison.csv"))


@pytest.mark.slow
def test_a_cnn_takes_its_space_from_the_file_and_is_reproduced(aphasia, features, table):
    Path("aphasia.toml").write_text(
        f"[train-severity]\nfeatures = '{features}'\nout = 'own'\n"
        "architecture = 'siamese-s1'\nepochs = 3\nfolds = 2\n[tune]\ntrials = 9\n"
        "[tune.train-severity]\ntrials = 4\n"
        "learning-rate = { low = 2e-3, high = 2e-2, log = true }\n"
        "architecture = ['siamese-s1', '2-channel-s1']\ndropout = [0.1, 0.2]\nepochs = [2, 3]"
    )
    aphasia("tune", "train-severity", "--runner", "process", "--dropout", 0.3)
    trials = table(Path("own/tune/trials.csv"))
    assert (len(trials), trials[0]["learning_rate"]) == (4, "0.001")
    assert "dropout" not in trials[0]
    best = tomllib.loads(Path("own/tune/best.toml").read_text())["train-severity"]
    assert (best["dropout"], best["architecture"]) == (0.3, winner_of(trials)["architecture"])

    aphasia("train-severity", "--config", "own/tune/best.toml")
    (curves,) = Path("own/tune/best/training").glob("*/fold-0-*/*/curves.json")
    loss = -max(json.loads(curves.read_text())["score"])
    assert loss == pytest.approx(float(winner_of(trials)["score"]))
    (handed_over,) = Path("own/tune/training").glob("*/fold-0-*/*/best.safetensors")
    assert handed_over.stat().st_nlink == 2  # the trial's own file, not a second training's
    assert handed_over.read_bytes() == Path("own/tune/best/model/cnn.safetensors").read_bytes()


def test_what_leaves_nothing_to_do_is_refused(aphasia, features):
    tune = "tune", "train-severity", features, "--out", "o"
    held = ["--learning-rate", 0.1, "--weight-decay", 0, "--batch-size", 8, "--dropout", 0]
    assert "flags hold all that could vary" in aphasia(*tune, *CNN, *held, status=1)
    assert "test people set aside" in aphasia(*tune, "--folds", 22, status=1)
