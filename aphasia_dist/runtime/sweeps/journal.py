"""A sweep's trials on disk. This is all its state: the search and the stopping are rebuilt from it.

Ray Tune's own snapshots are pickles, lag behind the trials, and cannot be given a larger budget.
"""

import dataclasses
import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from aphasia_dist.files import write_atomically
from aphasia_dist.problems import UserError
from aphasia_dist.settings.search_space import Values

DEFAULTS = 1  # the number of the trial that has the default settings


@dataclass
class Trial:
    number: int
    values: Values
    status: Literal["unfinished", "finished", "stopped", "failed"] = "unfinished"
    scores: list[float] = field(default_factory=list)  # of each epoch; lower is better
    seconds: float = 0.0  # of its own work
    clock_seconds: float = 0.0  # the sweep's time, over all its runs, at this trial's last news
    failure: str | None = None

    @property
    def score(self) -> float | None:
        return min(self.scores, default=None)


@dataclass(frozen=True)
class Journal:
    folder: Path  # named by all that decides the trials

    def read(self) -> list[Trial]:
        trials: list[Trial] = []
        while (path := self._path(len(trials) + 1)).exists():
            try:
                trials.append(Trial(**json.loads(path.read_bytes())))
            except ValueError, TypeError:
                raise UserError(f"{path} is damaged: delete {self.folder} to start anew") from None
        return trials

    def write(self, trial: Trial) -> None:
        write_atomically(self._path(trial.number), json.dumps(dataclasses.asdict(trial)))

    def workspace(self, number: int) -> Path:
        """For a trial's checkpoints and weights."""
        return self.folder / f"work-{number}"

    def keep_only(self, numbers: Collection[int]) -> None:
        """A large model's weights, times the trials, would fill the disk."""
        for folder in set(self.folder.glob("work-*")) - set(map(self.workspace, numbers)):
            shutil.rmtree(folder, ignore_errors=True)

    def _path(self, number: int) -> Path:
        return self.folder / f"trial-{number}.json"
