from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file

from aphasia_dist.problems import UserError
from aphasia_dist.runtime.train import train_all
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.training.run import Run

pytestmark = pytest.mark.usefixtures("ray_cluster")
USER_HOME = Path.home()

# A head that one worker uses while the other does not, a layer that thaws, and clipping.
AWKWARD = {"skips_parameters": True, "thaw_epoch": 2, "max_gradient_norm": 1.0}


def train(task, folder, **changes):
    settings = TrainingSettings(epochs=4, device="cpu", checkpoint_seconds=0, **changes)
    return train_all([Run(task, folder, "inputs")], settings)[0]


def assert_same(trained, plain):
    assert trained.curves.loss == pytest.approx(plain.curves.loss, rel=1e-5)
    assert trained.curves.score == pytest.approx(plain.curves.score, rel=1e-5)
    weights = load_file(trained.weights), load_file(plain.weights)
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


def read_diary(path):
    return [[int(word) for word in line.split()] for line in path.read_text().splitlines()]


def listening_addresses():
    """Of this process's descendants."""
    ours = {each.pid for each in psutil.Process().children(recursive=True)}
    sockets = [each for each in psutil.net_connections("tcp") if each.status == "LISTEN"]
    return {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.pid in ours}


def test_two_workers_match_one_see_each_sample_once_and_keep_to_loopback(regression, tmp_path):
    plain = train(regression(**AWKWARD), tmp_path / "plain", runner="process")
    task, addresses = regression(**AWKWARD, diary=tmp_path / "diary"), set()
    with ThreadPoolExecutor() as pool:
        training = pool.submit(train, task, tmp_path, workers=2)
        while wait([training], timeout=0.3).not_done:
            addresses |= listening_addresses()
    assert addresses == {"127.0.0.1"}
    assert_same(training.result(), plain)
    batches = read_diary(tmp_path / "diary")
    assert list(Counter(process for process, *_ in batches).values()) == [4 * 6] * 2
    seen = sorted((epoch, sample) for _, epoch, *samples in batches for sample in samples)
    assert seen == [(epoch, sample) for epoch in range(4) for sample in range(45)]


def test_a_killed_workers_run_ends_with_the_same_whole_weights(regression, tmp_path):
    plain = train(regression(thaw_epoch=2), tmp_path / "plain", runner="process")
    task = regression(thaw_epoch=2, fault=(3, "kill", tmp_path / "past"), diary=tmp_path / "diary")
    assert_same(train(task, tmp_path, workers=2, zero_stage=3), plain)
    batches = read_diary(tmp_path / "diary")
    assert len({process for process, *_ in batches}) == 4
    assert sum(epoch < 3 for _, epoch, *_ in batches) == 3 * 6 * 2  # none was repeated


@pytest.mark.parametrize(
    ("zero_stage", "fault", "error", "message"),
    [
        (2, "nan", UserError, "^the loss became nan at step 1 of epoch 4: .*fp32$"),
        (3, "file", OSError, "^the data went away$"),
    ],
)
@pytest.mark.slow
def test_one_workers_fault_stops_all_and_the_run_resumes_on_another_number(
    regression, tmp_path, zero_stage, fault, error, message
):
    options = AWKWARD | {"training_samples": 15, "batch_size": 2}  # the last batch has one sample
    plain = train(regression(**options), tmp_path / "plain", runner="process")
    task = regression(**options, fault=(1, "file", tmp_path / "first"))
    with pytest.raises(OSError, match="went away"):
        train(task, tmp_path, runner="process")
    task = regression(**options, fault=(3, fault, tmp_path / "second"))
    with pytest.raises(error, match=message):
        train(task, tmp_path, workers=2, zero_stage=zero_stage)
    task = regression(**options, diary=tmp_path / "diary")
    assert_same(train(task, tmp_path, runner="process"), plain)
    assert {epoch for _, epoch, *_ in read_diary(tmp_path / "diary")} == {3}


@pytest.mark.slow
def test_runs_go_side_by_side_and_quietly(regression, tmp_path, capfd):
    tasks = [regression(learning_rate=rate) for rate in (0.001, 0.002)]
    runs = [Run(task, tmp_path / str(number), "inputs") for number, task in enumerate(tasks)]
    results = train_all(runs, TrainingSettings(epochs=4, device="cpu"))
    printed = "".join(capfd.readouterr())
    assert all(line.startswith("training:") for line in printed.splitlines() if line)
    for number, (task, trained) in enumerate(zip(tasks, results, strict=True)):
        assert_same(trained, train(task, tmp_path / f"plain-{number}", runner="process"))
        assert len(list(trained.weights.parent.iterdir())) == 2


def test_other_users_cannot_reach_rays_files():
    import ray

    home = Path(ray._private.worker.global_worker.node.get_temp_dir_path()).parent
    assert list(home.glob("*/session_latest"))
    assert home.stat().st_mode & 0o077 == 0


def test_keys_and_models_stay_in_the_users_home_and_not_in_rays():
    import ray

    def home():
        import aphasia_dist  # noqa: F401

        return Path.home()

    assert ray.get(ray.remote(home).remote()) == Path.home() == USER_HOME


def test_more_workers_than_the_cluster_has_are_refused(regression, tmp_path):
    with pytest.raises(UserError, match="use --workers 2"):
        train(regression(), tmp_path, workers=3)
