import csv
import errno
import math
import os
import signal
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from aphasia_dist.cli.main import main
from aphasia_dist.runtime.sweeps.journal import Journal
from aphasia_dist.runtime.sweeps.objective import Objective, Step
from aphasia_dist.runtime.sweeps.running import run_sweep
from aphasia_dist.runtime.sweeps.sweep import Sweep
from aphasia_dist.settings.search_space import Range
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.settings.tune import TuneSettings

SPACE = {"rate": Range(1e-4, 1.0, log=True), "idle": Range(0.0, 1.0)}
DEFAULTS = {"rate": 1e-4, "idle": 0.5}


@dataclass
class Bowl(Objective):
    """Learning curves that are best at a rate of 0.01, whatever `idle` is."""

    diary: Path  # gets a line for each epoch: process id, trial, epoch
    training: TrainingSettings
    faults: dict[int, str] = field(default_factory=dict)  # by trial, at its start
    epoch_seconds: float = 0.0
    driver: int = field(default_factory=os.getpid)
    digest, core_seconds = "bowl", 0.0

    def steps(self, values, folder, placement):
        number, scores = int(folder.name.removeprefix("work-")), []
        folder.mkdir(exist_ok=True)
        self._fail(self.faults.get(number), folder)
        for epoch in range(1, self.training.epochs + 1):
            time.sleep(self.epoch_seconds)
            with self.diary.open("a") as file:
                file.write(f"{os.getpid()} {number} {epoch}\n")
            scores = [*scores, (math.log10(values["rate"]) + 2) ** 2 + 1 / epoch]
            yield Step(scores, epoch == self.training.epochs)

    def _fail(self, fault, folder):
        if fault == "error":
            raise ValueError("no good\nat all")
        if fault == "full":
            raise OSError(errno.ENOSPC, "No space left on device")
        if fault == "interrupt" and os.getpid() == self.driver:
            raise KeyboardInterrupt
        if fault == "interrupt":
            os.kill(self.driver, signal.SIGINT)
        if fault == "crash" or (fault == "crash once" and not (folder / "past").exists()):
            (folder / "past").touch()
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def sweep(tmp_path):
    """Run a sweep of the bowl in a folder of `tmp_path`, going on from any that is there."""

    def sweep(name="a", runner="process", space=SPACE, faults=None, epoch_seconds=0, **budget):
        training = TrainingSettings(epochs=9, runner=runner, device="cpu")
        bowl = Bowl(tmp_path / f"{name}.diary", training, faults or {}, epoch_seconds)
        defaults = {key: DEFAULTS[key] for key in space}
        search = Sweep(Journal(tmp_path / name), space, defaults, TuneSettings(**budget), seed=0)
        run_sweep(search, bowl)
        return search

    return sweep


@pytest.fixture
def diary(tmp_path):
    def diary(name="a"):
        lines = (tmp_path / f"{name}.diary").read_text().splitlines()
        return [tuple(map(int, line.split())) for line in lines]

    return diary


@pytest.fixture(scope="session")
def table():
    return lambda path: list(csv.DictReader(path.open(encoding="utf-8-sig")))


@pytest.fixture(scope="module")
def ray_cluster():
    from aphasia_dist.runtime.cluster import ray_session

    with ray_session(2):
        import ray.cloudpickle

        ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
        yield


@pytest.fixture(scope="package")
def tiny_recognizer(save_network, small_recognizer):
    """Flags of a network that hears nonsense, and takes no time about it."""
    sizes = {"hidden_size": 32, "intermediate_size": 32, "conv_dim": [16] * 7}
    lm_text = str(small_recognizer["lm_text"])
    return ["--recognizer", str(save_network(**sizes)), "--lm-text", lm_text, "--precision", "fp32"]


@pytest.fixture(scope="package")
def features(tmp_path_factory, example_corpus, tiny_recognizer):
    out = tmp_path_factory.mktemp("features")
    flags = [*tiny_recognizer, "--runner", "process", "--out", str(out)]
    assert main(["extract", str(example_corpus), *flags]) == 0
    return out


@pytest.fixture
def aphasia(tmp_path, monkeypatch, capsys):
    """Run a command in `tmp_path`, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def aphasia(*arguments, status=0):
        found, printed = main(list(map(str, arguments))), "".join(capsys.readouterr())
        assert found == status, printed
        return printed

    return aphasia
