import numpy as np
import polars as pl
import pytest
from scipy.stats import skew

from aphasia_dist.severity.decisions import role_in
from aphasia_dist.severity.folds import Fold
from aphasia_dist.severity.fusion import statistics
from aphasia_dist.workflows.paper import CnnRun
from aphasia_dist.workflows.paper_tables import paper_decisions, segment_auc

FOLD = Fold(1, ("a", "b", "c", "d"), ("e", "f"), ("w", "x", "y", "z"))
HIGH = "acewy"


def run_of(scores_by_person):
    rows = [(who, who, score) for who, scores in scores_by_person.items() for score in scores]
    scores = pl.DataFrame(rows, ["recording", "person", "score"], orient="row")
    return CnnRun("siamese-s1", FOLD, None, None, scores.with_columns(role_in(FOLD)))


def table_of(high):
    people = list("abcdefwxyz")
    return pl.DataFrame({"recording": people, "aq": [90.0 if p in high else 89.9 for p in people]})


def decide(scores_by_person, fusion, high=HIGH):
    rows = paper_decisions([run_of(scores_by_person)], table_of(high), [FOLD], 90)
    return {p: rest for p, *rest in rows.filter(fusion=fusion)["person", "score", "is_high"].rows()}


@pytest.fixture
def biased():
    """The classes are far apart, but all scores are above a half."""
    return {p: np.array([0, 0.02, 0.04]) + (0.9 if p in HIGH else 0.6) for p in "abcdefwxyz"}


def test_hard_decision_counts_windows_and_averaging_weighs_them(biased):
    scores = biased | {"w": [0.6, 0.6, 0.0], "x": [0.4, 0.4, 1.0], "y": [0.25, 0.75], "z": [0.5]}
    assert decide(scores, "hard") == {
        "w": [pytest.approx(2 / 3), True],
        "x": [pytest.approx(1 / 3), False],
        "y": [0.5, False],
        "z": [0.0, False],
    }
    assert decide(scores, "average") == {
        "w": [pytest.approx(0.4), False],
        "x": [pytest.approx(0.6), True],
        "y": [0.5, False],
        "z": [0.5, False],
    }


def test_the_seven_statistics():
    scores = np.array([0.1, 0.2, 0.3, 0.4, 1.0])
    assert statistics(scores) == pytest.approx([0.4, 1, 0.1, 0.1**0.5, 0.2, 0.4, skew(scores)])
    assert statistics(np.array([0.3])) == [0.3, 0.3, 0.3, 0, 0.3, 0.3, 0]


@pytest.mark.parametrize("fusion", ["svm", "svm-loo"])
def test_the_svm_mends_a_misplaced_threshold(biased, fusion):
    assert [is_high for _, is_high in decide(biased, fusion).values()] == [True, False, True, False]


def test_the_nested_svm_learns_nothing_from_test_people(biased):
    changed = decide(biased | {"x": [0.0, 1.0]}, "svm", high="acexz")
    assert changed["w"] == decide(biased, "svm")["w"]


def test_leaving_one_out_hides_the_persons_own_label(biased):
    flipped = decide(biased, "svm-loo", high="acey")
    assert flipped["w"] == decide(biased, "svm-loo")["w"]
    assert flipped["y"] != decide(biased, "svm-loo")["y"]


def test_an_svm_that_saw_one_class_answers_with_it(biased):
    assert decide(biased, "svm", high="w")["w"] == [0.0, False]


def test_segment_auc_is_of_test_windows(biased):
    run = run_of(biased | {"w": [0.9], "x": [0.8], "y": [0.7], "z": [0.1]})
    assert segment_auc([run], table_of(HIGH), 90).rows() == [("siamese-s1", 1, 0.75)]
    assert segment_auc([run], table_of("ace"), 90).rows() == [("siamese-s1", 1, None)]


def test_a_person_on_two_sides_is_refused():
    with pytest.raises(ValueError, match="two sides"):
        role_in(Fold(1, ("a", "b"), ("c",), ("a",)))
