import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch

from aphasia_dist.problems import UserError
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.severity.cnn import ARCHITECTURES
from aphasia_dist.severity.cnn_scorer import CnnScorer
from aphasia_dist.severity.decisions import labelled
from aphasia_dist.severity.folds import Fold
from aphasia_dist.severity.speech import Speech, read_speech
from aphasia_dist.severity.window_file import store_windows
from aphasia_dist.workflows.paper import cnn_run, train_cnns
from aphasia_dist.workflows.paper_tables import paper_decisions, segment_auc

PEOPLE = tuple(f"p{number:02}" for number in range(12))
FOLD = Fold(1, PEOPLE[4:10], PEOPLE[10:], PEOPLE[:4])
EPOCHS = {"siamese-s1": 30, "2-channel-s1": 150, "siamese-s2": 15, "2-channel-s2": 25}


def train(features, folder, architecture="siamese-s1", fold=FOLD, table=None, epochs=2, seed=0):
    settings = TrainingSettings(epochs=epochs, patience=epochs, seed=seed, runner="process")
    table = features.table if table is None else table
    return train_cnns(features, table, [architecture], [fold], 90, settings, folder)[0]


@pytest.fixture(scope="module", params=ARCHITECTURES)
def run(request, features, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cnn")
    return train(features, folder, request.param, epochs=EPOCHS[request.param])


def test_each_network_learns_the_planted_mismatch(run, features):
    assert segment_auc([run], features.table, 90)["auc"].item() > 0.8
    rows = paper_decisions([run], features.table, [FOLD], 90)
    assert len(rows) == 4 * 5
    # p01's two visits differ in class.
    assert rows.filter("is_high", fusion="svm")["recording"].to_list() == ["p00a", "p01b", "p02a"]


def test_a_new_recording_is_scored_as_in_training(run, features):
    scorer = CnnScorer(run.architecture, run.weights, 8, 0.1)
    scores = scorer(read_speech(features, features.table.filter(recording="p03a")))
    np.testing.assert_allclose(scores, run.scores.filter(recording="p03a")["score"], atol=0.03)
    assert scorer(Speech([], [0])).shape == (0,)


def test_weights_of_another_network_are_refused(features, tmp_path):
    with pytest.raises(UserError, match="not a siamese-s1 for 9 units"):
        CnnScorer("siamese-s1", train(features, tmp_path).weights, 9, 0.1)


def test_test_people_do_not_shape_the_weights(features, tmp_path):
    whole = train(features, tmp_path / "whole")
    sides = whole.scores.group_by("role").agg(pl.col("person").unique().sort())
    expected = {"train": FOLD.train, "validation": FOLD.validation, "test": FOLD.test}
    assert {role: tuple(people) for role, people in sides.rows()} == expected
    table = features.table.remove(pl.col("person").is_in(FOLD.test))
    final = Fold(0, FOLD.train, FOLD.validation, ())
    without = train(features, tmp_path / "without", fold=final, table=table)
    assert without.weights.read_bytes() == whole.weights.read_bytes()
    assert paper_decisions([without], table, [final], 90).is_empty()
    assert segment_auc([without], table, 90).is_empty()


def test_results_are_reused_until_a_label_or_a_setting_changes(features, tmp_path):
    first = train(features, tmp_path)
    written = first.weights.stat().st_mtime_ns
    assert train(features, tmp_path).weights.stat().st_mtime_ns == written
    corrected = features.table.with_columns(pl.col("aq").replace(92.0, 50.0))
    assert not train(features, tmp_path, table=corrected).scores.equals(first.scores)
    assert not train(features, tmp_path, seed=1).scores.equals(first.scores)


def test_validation_people_may_be_of_one_class(features, tmp_path):
    run = train(features, tmp_path, fold=Fold(1, PEOPLE[4:10], ("p11",), PEOPLE[:4]))
    assert run.curves.score == pytest.approx([np.log(0.5)] * 2, abs=0.15)


def test_a_batch_of_one_leaves_the_batch_statistics_alone(features, tmp_path):
    file, windows = store_windows(features, features.table, tmp_path)
    task = cnn_run("2-channel-s2", FOLD, file, labelled(windows, features.table, 90), tmp_path).task
    task.open(torch.device("cpu"))
    network = task.network()
    for size, batches_counted in [(1, 0), (2, 1)]:
        assert task.loss(network, task.batch(np.arange(size))).isfinite()
        assert network.cnn.dense[1].num_batches_tracked == batches_counted


def test_scoring_needs_no_training_libraries():
    code = "import sys, aphasia_dist.severity.cnn_scorer; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    assert not {"sklearn", "ray", "mlflow"} & set(loaded.stdout.split())
