"""A sweep's decisions: which trial comes next, and which go on. Wherever they run, it is asked."""

import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ray.tune.schedulers import ASHAScheduler

from aphasia_dist.runtime.sweeps.journal import DEFAULTS, Journal, Trial
from aphasia_dist.runtime.sweeps.objective import Step
from aphasia_dist.runtime.sweeps.search import suggest
from aphasia_dist.settings.search_space import Space, Values
from aphasia_dist.settings.tune import TuneSettings

REDUCTION_FACTOR = 3  # at epochs 1, 3, 9 and so on, a trial must be in the best third
MAX_EPOCHS = 10**9  # for ASHA, which leaves it to a training to end


class Sweep:
    def __init__(
        self,
        journal: Journal,
        space: Space,
        defaults: Values,
        settings: TuneSettings,
        seed: int,
        learns: bool = True,
    ) -> None:
        """If it `learns` nothing from the scores, the search is random."""
        self.journal, self.space, self.defaults = journal, space, defaults
        self.settings, self.seed, self.learns = settings, seed, learns
        self.on_news: list[Callable[[Trial], None]] = []
        self.trials = journal.read()
        self.is_exhausted = False
        self._retry_failures()
        self._waiting = [each for each in self.trials if each.status == "unfinished"]
        self._asha = ASHAScheduler(
            "epoch", "score", "min", MAX_EPOCHS, settings.grace_epochs, REDUCTION_FACTOR
        )
        for trial in self.trials:
            self._lags_at(trial, 0)
        self.start_clock()

    def start_clock(self) -> None:
        """It goes on from the last news of an earlier run."""
        spent = max((each.clock_seconds for each in self.trials), default=0.0)
        self._started_at = time.monotonic() - spent

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started_at

    @property
    def winner(self) -> Trial | None:
        """Of equals, the earliest."""
        finished = [each for each in self.trials if each.status == "finished"]
        return min(finished, key=lambda each: min(each.scores), default=None)

    @property
    def trials_left(self) -> float:
        """At most, and not counting those that are running."""
        if self.trials and self.seconds >= self.settings.most_seconds:
            return sum(each.number == DEFAULTS for each in self._waiting)
        new = 0 if self.is_exhausted else max(self.settings.most_trials - len(self.trials), 0)
        return len(self._waiting) + new

    def next_trial(self) -> Trial | None:
        """An interrupted trial or a new one, unless the budget or the space is used up."""
        if not self.trials_left:
            return None
        if self._waiting:
            return self._waiting.pop(0)
        values: Values | None = self.defaults
        if self.trials:
            values = suggest(self.space, self.trials, self.seed, self.learns)
        if values is None:
            self.is_exhausted = True
            return None
        self.trials.append(Trial(len(self.trials) + 1, values, clock_seconds=self.seconds))
        self.journal.write(self.trials[-1])
        return self.trials[-1]

    def hear(self, number: int, step: Step) -> bool:
        """Record a trial's step, and say whether it is to go on. The defaults always may."""
        trial = self.trials[number - 1]
        known = len(trial.scores)
        trial.seconds, trial.clock_seconds = trial.seconds + step.seconds, self.seconds
        if step.failure:
            trial.status, trial.failure = "failed", step.failure
        else:
            trial.scores = step.scores
            lags_at = self._lags_at(trial, known)
            if step.is_last:
                trial.status = "finished"
            elif lags_at and number != DEFAULTS:
                trial.status, trial.scores = "stopped", step.scores[:lags_at]
        self.journal.write(trial)
        for listener in self.on_news:
            listener(trial)
        has_time = number == DEFAULTS or self.seconds < self.settings.most_seconds
        return trial.status == "unfinished" and has_time

    def tidy(self, in_use: set[int]) -> None:
        """Delete the weights that no one will need."""
        unfinished = {each.number for each in self.trials if each.status == "unfinished"}
        best = self.winner.number if self.winner else DEFAULTS
        self.journal.keep_only({DEFAULTS, best} | unfinished | in_use)

    def _lags_at(self, trial: Trial, known: int) -> int | None:
        """Tell ASHA of the epochs after those `known`. Returns the first at which it says stop."""
        named: Any = SimpleNamespace(trial_id=trial.number)  # all that it reads of Ray's trials
        self._asha.on_trial_add(named, named)
        # A training keeps its best epoch, so that is what counts.
        results = [
            {"epoch": epoch, "score": min(trial.scores[:epoch])}
            for epoch in range(known + 1, len(trial.scores) + 1)
        ]
        stops = [r for r in results if self._asha.on_trial_result(named, named, r) == "STOP"]
        return int(stops[0]["epoch"]) if stops else None

    def _retry_failures(self) -> None:
        """Those without which there is no result: the user may have mended their cause."""
        is_lost = self.winner is None
        for trial in self.trials:
            if trial.status == "failed" and (is_lost or trial.number == DEFAULTS):
                trial.status, trial.failure, trial.scores = "unfinished", None, []
