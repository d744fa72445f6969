"""The search, the stopping and the resuming, on curves whose best is known."""

import json

import pytest

from aphasia_dist.problems import UserError
from aphasia_dist.runtime.sweeps.search import importances
from aphasia_dist.settings.search_space import Range


def outcome(search):
    return [(each.values, each.status, each.scores) for each in search.trials]


def test_it_begins_with_the_defaults_finds_the_best_and_stops_most_trials_early(sweep, diary):
    search = sweep(trials=25)
    first = search.trials[0]
    assert (first.values, first.status) == ({"rate": 1e-4, "idle": 0.5}, "finished")
    assert search.winner.values["rate"] == pytest.approx(0.01, rel=0.3)
    assert search.winner.score == min(each.score for each in search.trials)
    stopped = [each for each in search.trials if each.status == "stopped"]
    assert len(stopped) > 10
    assert {len(each.scores) for each in stopped} <= {1, 3}
    assert len(diary()) == sum(len(each.scores) for each in search.trials)
    assert importances(search.space, search.trials)["rate"] > 0.7
    kept = {path.name for path in search.journal.folder.glob("work-*")}
    assert kept == {"work-1", f"work-{search.winner.number}"}


def test_a_long_grace_stops_nothing(sweep):
    assert {each.status for each in sweep(trials=6, grace_epochs=9).trials} == {"finished"}


def test_a_resumed_sweep_repeats_no_trial_and_ends_as_an_unbroken_one(sweep, diary):
    with pytest.raises(KeyboardInterrupt):
        sweep(trials=12, faults={10: "interrupt"})
    sweep(trials=12)
    assert outcome(sweep(trials=15)) == outcome(sweep("unbroken", trials=15))
    assert diary() == diary("unbroken")


def test_a_failed_trial_ends_nothing_and_is_not_repeated(sweep):
    sweep(trials=4, faults={2: "error"})
    trials = sweep(trials=5).trials
    assert [each.failure for each in trials] == [None, "ValueError: no good", None, None, None]


def test_failed_defaults_are_tried_again(sweep):
    assert sweep(trials=3, faults={1: "error"}).trials[0].status == "failed"
    assert sweep(trials=3).trials[0].status == "finished"


def test_a_full_disk_ends_the_sweep_and_fails_no_trial(sweep):
    with pytest.raises(OSError, match="No space"):
        sweep(trials=4, faults={3: "full"})
    assert outcome(sweep(trials=4)) == outcome(sweep("unbroken", trials=4))


def test_time_counts_over_all_runs_and_the_defaults_always_finish(sweep):
    assert [each.status for each in sweep(minutes=0, epoch_seconds=0.02).trials] == ["finished"]
    assert len(sweep(minutes=0.002).trials) == 1  # 0.12 s, which the first run has spent
    spent = sweep(trials=1).trials[0].clock_seconds
    search = sweep(minutes=(spent + 1) / 60, epoch_seconds=0.3, grace_epochs=9)
    assert [each.status for each in search.trials] == ["finished", "unfinished"]
    assert sweep(trials=2, grace_epochs=9).trials[1].status == "finished"


def test_a_small_space_is_tried_once_and_the_defaults_may_lie_outside(sweep):
    search = sweep(space={"rate": (0.001, 0.01, 0.1)}, trials=20)
    assert sorted(each.values["rate"] for each in search.trials) == [1e-4, 0.001, 0.01, 0.1]
    assert search.is_exhausted


def test_whole_numbers_stay_whole_and_include_both_ends(sweep):
    rates = [each.values["rate"] for each in sweep(space={"rate": Range(1, 3)}).trials[1:]]
    assert json.dumps(sorted(rates)) == "[1, 2, 3]"


def test_a_damaged_journal_is_named(sweep, tmp_path):
    sweep(trials=2)
    (tmp_path / "a" / "trial-2.json").write_text("{")
    with pytest.raises(UserError, match=r"trial-2\.json is damaged"):
        sweep(trials=2)
