"""What a command gives `aphasia tune`.

Its module has `variable(settings)`, the names that a sweep may vary without preparing the data
anew, and `prepare(settings, problems)`, which returns a `Tunable`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from aphasia_dist.corpus.records import Recording
from aphasia_dist.digests import digest_of
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.runtime.sweeps.objective import Objective
from aphasia_dist.settings.corpus import SelectionSettings
from aphasia_dist.settings.search_space import Space, Values

SPLITS = "splits.csv"
TEST_EVERY = 5  # people, where neither the corpus nor the command names any


class Tally(NamedTuple):
    """Part of a test score, which is the sum of the parts over that of the wholes."""

    metric: str  # lower is better. The first that a test gives is its main one.
    person: str
    part: float
    whole: float


class Tunable(ABC):
    """A command's data, prepared once for all trials."""

    #: What a trial's score is, in words. Lower is better.
    measure: str
    #: Those with which the command sees the people as the trials do.
    settings: SelectionSettings
    objective: Objective  # which never sees the test people
    space: Space  # unless the user gives one
    #: What the command takes for settings that are None.
    resolved: Values
    people: pl.DataFrame  # with person and split
    input_digests: dict[Path, str]
    #: Of the test people's data.
    test_digest: str

    @abstractmethod
    def test(self, values: Values, folder: Path, problems: list[Problem]) -> list[Tally]:
        """Score the test people with what a finished trial left in `folder`."""

    def hand_over(self, values: Values, folder: Path) -> bool:
        """Spare the command the winner's work. False if the sweep is not to run the command."""
        return True


def no_test_people() -> UserError:
    return UserError(
        "a sweep needs test people, besides those to train and validate on: add people, or give "
        "some the split test"
    )


def speech_digest(recordings: Sequence[Recording]) -> str:
    """Media count by their size and time, since test people's audio is not read before the test."""
    rows = []
    for each in recordings:
        status = each.media.stat() if each.media and each.media.exists() else None
        spoken = [(u.start, u.end, u.text, u.target, u.is_participant) for u in each.utterances]
        rows.append((each.person, status and (status.st_size, status.st_mtime_ns), spoken))
    return digest_of(rows)
