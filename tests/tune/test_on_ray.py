import math
import os
import signal
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from aphasia_dist.problems import UserError
from aphasia_dist.runtime.sweeps.running import run_sweep
from aphasia_dist.settings.severity import TrainSeveritySettings
from aphasia_dist.settings.tune import TuneSettings
from aphasia_dist.workflows.sweep_plan import open_sweep, prepare

pytestmark = pytest.mark.usefixtures("ray_cluster")


def outcome(search):
    return [(each.values, each.status, each.scores) for each in search.trials]


def assert_all_free():
    import ray

    for _ in range(100):
        if ray.available_resources().get("CPU") == ray.cluster_resources()["CPU"]:
            return
        time.sleep(0.2)
    pytest.fail("some cores are still taken")


@pytest.fixture
def cnn(features, tmp_path):
    settings = TrainSeveritySettings(
        features=features, out=tmp_path, architecture="siamese-s1", epochs=30, patience=30
    )
    return replace(settings, precision="fp32", device="cpu", dropout=0)


def test_one_process_serves_all_trials_quietly_and_decides_as_ours_would(sweep, diary, capfd):
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    search = sweep(runner="ray", trials=10, parallel=1, faults={4: "error"})
    assert signal.getsignal(signal.SIGINT) == on_ctrl_c
    printed = "".join(capfd.readouterr()).replace("\r", "\n")
    assert all(line.startswith("tuning:") for line in printed.splitlines() if line)
    assert outcome(search) == outcome(sweep("here", trials=10, faults={4: "error"}))
    (process,) = {line[0] for line in diary()}
    assert process != diary("here")[0][0]
    assert [line[1:] for line in diary()] == [line[1:] for line in diary("here")]
    assert_all_free()


@pytest.mark.slow
def test_trials_run_side_by_side_and_each_is_heard(sweep, diary):
    import ray

    if ray.cluster_resources()["CPU"] < 2:
        pytest.skip("there is one core")
    trials = sweep(runner="ray", trials=8, epoch_seconds=0.2).trials
    assert len({process for process, _, _ in diary()}) == 2
    numbers = [number for _, number, _ in diary()]
    assert numbers != sorted(numbers)
    assert len({str(each.values) for each in trials}) == 8
    for each in trials:
        best = (math.log10(each.values["rate"]) + 2) ** 2
        assert each.scores == [best + 1 / (1 + epoch) for epoch in range(len(each.scores))]
        assert each.status == ("finished" if len(each.scores) == 9 else "stopped")
    assert_all_free()


@pytest.mark.slow
def test_the_decoder_is_tuned_on_ray_as_here(aphasia, example_corpus, tiny_recognizer, table):
    people = sorted(example_corpus.glob("*a.cha"))[:3]
    for runner in ("ray", "process"):
        flags = "--trials", 3, "--runner", runner, "--out", runner
        aphasia("tune", "extract", *people, *tiny_recognizer, *flags)
    on_ray, here = (
        [(row["lm_scale"], row["score"]) for row in table(Path(runner, "trials.csv"))]
        for runner in ("ray", "process")
    )
    assert on_ray == here


def test_ray_keeps_to_loopback_though_a_sweep_imports_it_early():
    ours = {each.pid for each in psutil.Process().children(recursive=True)} | {os.getpid()}
    sockets = [each for each in psutil.net_connections("tcp") if each.status == "LISTEN"]
    addresses = {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.pid in ours}
    assert addresses == {"127.0.0.1"}


def test_a_trial_that_needs_more_than_the_cluster_has_is_refused(cnn):
    for change, message in [({"workers": 3}, "use --workers"), ({"device": "cuda"}, "needs a GPU")]:
        tunable = prepare("train-severity", replace(cnn, **change), [])
        search = open_sweep(tunable, TuneSettings(), {})
        with pytest.raises(UserError, match=message):
            run_sweep(search, tunable.objective)
        assert not search.trials


@pytest.mark.slow
def test_a_lost_process_is_replaced_until_its_trial_is_given_up(sweep):
    trials = sweep(runner="ray", trials=5, faults={1: "crash once", 3: "crash"}).trials
    assert [each.status == "failed" for each in trials] == [False, False, True, False, False]
    assert "its process ended 3 times" in trials[2].failure
    assert_all_free()


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "error"), [("interrupt", KeyboardInterrupt), ("full", OSError)])
def test_an_interruption_is_not_taken_for_the_end(sweep, fault, error):
    with pytest.raises(error):
        sweep(runner="ray", trials=6, parallel=1, faults={3: fault})
    assert_all_free()
    assert outcome(sweep(trials=6)) == outcome(sweep("unbroken", trials=6))


@pytest.mark.slow
def test_a_trial_may_be_a_ray_train_run_whose_workers_end_when_it_is_stopped(cnn):
    import ray

    workers = int(ray.cluster_resources()["CPU"])
    searches = []
    for name, change in [
        ("ray", {"workers": workers, "zero_stage": 1}),
        ("here", {"runner": "process"}),
    ]:
        settings = replace(cnn, out=cnn.out / name, learning_rate=0.01, **change)
        tunable = prepare("train-severity", settings, [])
        # Neither learns anything, and the second can start only if the first lets go.
        searches.append(open_sweep(tunable, TuneSettings(), {"learning_rate": (1e-8, 1e-9)}))
        run_sweep(searches[-1], tunable.objective)
        assert [each.status for each in searches[-1].trials] == ["finished", "stopped", "stopped"]
        assert_all_free()
    on_ray, here = (each.trials[0].scores[:3] for each in searches)
    assert on_ray == pytest.approx(here, rel=1e-3)
