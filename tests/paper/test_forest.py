import polars as pl
import pytest

from aphasia_dist.severity.story_features import Stories, StoryFeatures
from aphasia_dist.workflows.paper_tables import forest_decisions

CAT, BREAD = ["cat", "tree", "ladder"] * 4, ["bread", "butter", "knife"] * 4


def test_story_features_fall_when_stories_are_off_topic():
    fluent = [Stories(person, {"cat": CAT, "sandwich": BREAD}) for person in "ab"]
    text = StoryFeatures(fluent, [True, True], seed=0)
    assert text(Stories("c", {"cat": CAT, "sandwich": BREAD})) == pytest.approx([0, 1])
    assert text(Stories("c", {"cat": CAT, "sandwich": CAT})) == pytest.approx([0.5, 0.5])
    assert text(Stories("c", {"cat": ["unheard"]})) == [1, 0]
    assert text(Stories("c", {"flood": CAT})) == [0, 0]


def test_a_person_is_no_part_of_their_own_norm():
    known = [Stories("a", {"cat": CAT}), Stories("b", {"cat": BREAD})]
    assert StoryFeatures(known, [True, True], seed=0)(known[0]) == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.parametrize("words", [[], ["once"], ["no", "no"]])
def test_next_to_no_words_are_survived(words):
    known = [Stories(person, {"": words}) for person in "ab"]
    inter, intra = StoryFeatures(known, [True, False], seed=0)(Stories("c", {"": []}))
    assert (inter, intra) == (0, 0)


def test_the_forests_find_the_planted_pauses(features, folds):
    rows = forest_decisions(features, features.table, folds, 90, seed=0)
    high = set(features.table.filter(pl.col("aq") >= 90)["recording"])
    for model in ("forest-duration", "forest-duration-text"):
        own = rows.filter(model=model, fusion="none")
        assert len(own) == own["recording"].n_unique() == 13
        assert set(own.filter("is_high")["recording"]) == high


def test_the_forests_ignore_test_labels(features, folds):
    is_test = pl.col("person").is_in(folds[0].test)
    flipped = features.table.with_columns(
        aq=pl.when(is_test).then(180 - pl.col("aq")).otherwise("aq")
    )
    first, second = (
        forest_decisions(features, table, folds[:1], 90, 0) for table in (features.table, flipped)
    )
    assert first.equals(second)
