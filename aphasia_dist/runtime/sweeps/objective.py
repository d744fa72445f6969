"""What a sweep minimises, and one attempt at it."""

import errno
import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from aphasia_dist.problems import UserError
from aphasia_dist.runtime.placement import Placement
from aphasia_dist.settings.search_space import Values
from aphasia_dist.settings.training import TrainingSettings


@dataclass(frozen=True)
class Step:
    scores: list[float]  # of all epochs so far
    is_last: bool = False
    seconds: float = 0.0
    failure: str | None = None
    fatal: OSError | None = None  # would fail every trial, and so ends the sweep


class Objective(ABC):
    """It is pickled and sent to each trial's process, so it only names any large data."""

    #: Covers the data and all the settings that decide a trial, besides the varied ones.
    digest: str
    #: The workers, the device and the runner of one trial, its most epochs, and the seed.
    training: TrainingSettings
    #: One trial's work, roughly. It decides whether Ray's start-up pays.
    core_seconds: float

    @abstractmethod
    def steps(self, values: Values, folder: Path, placement: Placement) -> Generator[Step]:
        """One for each epoch, resuming from what `folder` holds. Closing must free everything."""


def attempt(
    objective: Objective, values: Values, folder: Path, placement: Placement
) -> Generator[Step]:
    """The objective's steps, timed, and with an error as the last of them."""
    began = time.monotonic()
    try:
        with closing(objective.steps(values, folder, placement)) as steps:
            for step in steps:
                yield replace(step, seconds=time.monotonic() - began)
                began = time.monotonic()
    except Exception as error:  # whatever these settings lead to, other trials may still do well
        cause = str(error).strip().partition("\n")[0]
        failure = cause if isinstance(error, UserError) else f"{type(error).__name__}: {cause}"
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        fatal = error if is_full and isinstance(error, OSError) else None
        yield Step([], True, time.monotonic() - began, failure, fatal)
