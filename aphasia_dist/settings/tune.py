"""Settings of `aphasia tune`, which also takes those of the command that it tunes."""

import math
from dataclasses import dataclass

from aphasia_dist.settings.schema import Settings, setting

DEFAULT_TRIALS = 20
TUNABLE = {
    "train-severity": "the regression's shares, or a CNN's training",
    "finetune": "the learning rate and the rest of the recipe",
    "train-recognizer": "the learning rate, batch size and dropout",
    "extract": "the decoder's scales and beam",
}


@dataclass(frozen=True, kw_only=True)
class TuneSettings(Settings):
    """Search for better settings, and compare them with the defaults on test people."""

    trials: int | None = setting(
        f"most trials, earlier runs' included (default: {DEFAULT_TRIALS}, without --minutes)",
        None,
        at_least=1,
    )
    minutes: float | None = setting(
        "most time for trials, earlier runs' included", None, at_least=0
    )
    parallel: int | None = setting("most trials at once (default: all that fit)", None, at_least=1)
    grace_epochs: int = setting("epochs before a trial can be stopped for lagging", 1, at_least=1)

    @property
    def most_trials(self) -> float:
        return self.trials or (DEFAULT_TRIALS if self.minutes is None else math.inf)

    @property
    def most_seconds(self) -> float:
        return math.inf if self.minutes is None else 60 * self.minutes
