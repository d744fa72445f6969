import json
import sqlite3

import polars as pl
import pytest

from aphasia_dist.posteriors.index import Features
from aphasia_dist.problems import UserError
from aphasia_dist.settings.severity import AssessSettings, TrainSeveritySettings
from aphasia_dist.workflows.assess import assess
from aphasia_dist.workflows.train_severity import train_severity
from tests.manual.formats import assert_documented

PERSON = pl.col("person")


@pytest.fixture
def train(features, tmp_path):
    def train(**changes):
        values = {"features": features, "out": tmp_path / "out"} | changes
        return train_severity(TrainSeveritySettings(**values))

    return train


@pytest.fixture
def changed(features, tmp_path):
    """A copy of the features whose index has passed through `change`."""

    def changed(change, identity=None):
        original, folder = Features.open(features), tmp_path / "changed"
        if identity:
            original.summary["recognizer"]["identity"] = identity
        Features(folder, change(original.table), original.summary).write()
        for name in ("shards", "graph.npz"):
            (folder / name).symlink_to(features / name)
        return folder

    return changed


def test_results_stand_beside_the_baseline(trained):
    predictions = pl.read_csv(trained / "predictions.csv")
    assert predictions.columns[:7] == [
        "recording",
        "person",
        "fold",
        "aq",
        "predicted_aq",
        "aq_low",
        "aq_high",
    ]
    assert (predictions.height, predictions.select("person", "fold").n_unique()) == (26, 24)
    correlation = predictions.select(pl.corr("aq", "predicted_aq")).item()
    assert correlation > 0.8
    overall = pl.read_csv(trained / "regression.csv").filter(subset="all")
    assert overall["model"].to_list() == ["regression", "timing-only"]
    assert overall["correlation"][0] == pytest.approx(correlation, abs=1e-3)
    right = (predictions["aq"] >= 90) == (predictions["predicted_aq"] >= 90)
    assert pl.read_csv(trained / "results.csv")["accuracy"][0] == pytest.approx(
        right.mean(), abs=1e-3
    )


def test_the_model_and_mlflow_name_nobody(trained, features):
    with sqlite3.connect(trained / "mlflow.db") as database:
        logged = dict(database.execute("select key, value from metrics"))
        stored = "\n".join(database.iterdump())
    assert logged["regression/correlation"] > 0.8
    assert [each.suffix for each in (trained / "mlartifacts").rglob("model.json*")] == [".sealed"]
    for text in (stored, (trained / "model/model.json").read_text()):
        assert "synth" not in text.lower()
        assert str(features) not in text
    suffixes = {path.suffix for path in (trained / "model").rglob("*") if path.is_file()}
    assert suffixes == {".json", ".safetensors", ".npz"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.with_columns(aq=pl.lit(None, pl.Float64)), "no recording has an AQ"),
        (lambda t: t.with_columns(aq=pl.col("aq") / 2), "one class only"),
        (lambda t: t.filter(PERSON.is_in(["synth01", "synth24"])), "fewer than the 5 folds"),
        (lambda t: t.with_columns(aq=pl.col("aq") + 50), "outside 0 to 100"),
    ],
)
def test_unusable_data_is_refused(train, changed, tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        train(features=changed(change))
    assert not (tmp_path / "out/model").exists()


def test_an_aq_out_of_range_in_a_table_is_refused(train, tmp_path):
    (tmp_path / "speakers.csv").write_text("person,aq\nsynth03,50\nsynth04,740\n")
    with pytest.raises(UserError, match=r"speakers.csv:3: .*outside 0 to 100"):
        train(speakers=tmp_path / "speakers.csv")


def test_features_of_another_recognizer_are_refused(train, features, changed):
    other = changed(lambda table: table, identity="other")
    with pytest.raises(UserError, match="another recognizer"):
        train(features=[features, other])
    with pytest.raises(UserError, match="has changed"):
        train(features=other)


def test_a_users_folder_named_model_is_kept(train, tmp_path):
    (tmp_path / "out/model").mkdir(parents=True)
    (tmp_path / "out/model/notes.txt").touch()
    with pytest.raises(UserError, match="no part of a model"):
        train()


def test_people_left_out_are_listed_and_sites_are_left_out_in_turn(train, changed, tmp_path):
    def change(table):
        return table.with_columns(
            aq=pl.when(PERSON != "synth03").then("aq"),
            in_language_model=PERSON == "synth04",
            site=pl.when(PERSON.str.contains("[13579]$")).then(pl.lit("A")).otherwise(pl.lit("B")),
        )

    problems = [each.problem for each in train(features=changed(change)).problems]
    assert [each.split()[:3] for each in problems] == [
        ["'synth03a'", "has", "no"],
        ["'synth04a'", "is", "of"],
    ]
    people = dict(pl.read_csv(tmp_path / "out/regression.csv").select("subset", "people").rows())
    assert people["all"] == people["each site left out"] == 22
    assert people["site left out: A"] == people["site left out: B"] == 11


def test_a_cnn_can_be_the_model(train, tmp_path, example_corpus):
    train(architecture="2-channel-s1", epochs=2, folds=2)
    out = tmp_path / "out"
    fusions = pl.read_csv(out / "results.csv").filter(model="2-channel-s1")["fusion"]
    assert fusions.to_list() == ["hard", "average", "svm", "svm-loo"]
    assert pl.read_csv(out / "segment_auc.csv")["fold"].to_list() == [1, 2]
    assert json.loads((out / "model/model.json").read_text())["architecture"] == "2-channel-s1"
    recording = example_corpus.parent / "new_person.opus"
    assess(AssessSettings(corpus=recording, model=out / "model", out=tmp_path / "assessed"))
    row = pl.read_csv(tmp_path / "assessed/assessment.csv").row(0, named=True)
    # Two validation people cannot calibrate an interval, and it says so.
    assert row["aq_low"] == 0 < row["predicted_aq"] <= row["aq_high"] == 100


def test_the_manual_has_every_file_and_column(features, trained):
    assert_documented(features, "extract")
    assert_documented(trained, "train-severity")
