"""Optuna's part: the next values to try, and which settings mattered."""

import warnings
from collections.abc import Sequence

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState, create_trial

from aphasia_dist.runtime.sweeps.journal import Trial
from aphasia_dist.settings.search_space import Dimension, Range, Space, Values

RANDOM_TRIALS = 8  # before the sampler learns from the scores
MAX_DRAWS = 300  # in search of values that have not been tried
MIN_TRIALS_FOR_IMPORTANCE = 5
GOOD_SHARE = 0.25  # of the trials: importance is what sets these apart

optuna.logging.set_verbosity(optuna.logging.ERROR)


def suggest(space: Space, trials: Sequence[Trial], seed: int, learns: bool = True) -> Values | None:
    """Values that no trial has had, if any are left.

    They follow from the arguments alone, so a resumed sweep chooses as an unbroken one would.
    """
    own_seed = int(np.random.SeedSequence([seed, len(trials)]).generate_state(1)[0])
    distributions, tried = _distributions(space), [each.values for each in trials]
    random: BaseSampler = RandomSampler(own_seed)
    sampler = TPESampler(n_startup_trials=RANDOM_TRIALS, seed=own_seed) if learns else random
    study = optuna.create_study(sampler=sampler)
    study.add_trials(_as_optuna(each, distributions) for each in _inside(space, trials))
    for _ in range(MAX_DRAWS):
        drawn = study.ask(distributions).params
        values = {name: _rounded(drawn[name], dimension) for name, dimension in space.items()}
        if values not in tried:
            return values
        study.sampler = random
    return None


def importances(space: Space, trials: Sequence[Trial]) -> dict[str, float]:
    """Shares that add up to 1, the largest first, by PED-ANOVA. None, of too few trials."""
    scored = [each for each in _inside(space, trials) if each.status in ("finished", "stopped")]
    if len(scored) < MIN_TRIALS_FOR_IMPORTANCE or len({each.score for each in scored}) < 2:
        return {}
    distributions, study = _distributions(space), optuna.create_study()
    study.add_trials(
        create_trial(params=each.values, distributions=distributions, value=each.score)
        for each in scored
    )
    with warnings.catch_warnings(action="ignore"):
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=GOOD_SHARE)
        shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {name: float(share) for name, share in shares.items()}


def _inside(space: Space, trials: Sequence[Trial]) -> list[Trial]:
    """The defaults may lie outside."""
    return [each for each in trials if all(each.values[name] in space[name] for name in space)]


def _as_optuna(trial: Trial, distributions: dict[str, BaseDistribution]) -> FrozenTrial:
    """TPE ranks pruned trials last, by how far they came, and keeps away from running ones.

    It would ignore a failed trial, and so try its like again: that counts as pruned at once.
    """
    states = {"finished": TrialState.COMPLETE, "unfinished": TrialState.RUNNING}
    reached = {len(trial.scores): min(trial.scores)} if trial.status == "stopped" else {}
    return create_trial(
        state=states.get(trial.status, TrialState.PRUNED),
        value=trial.score if trial.status == "finished" else None,
        params=trial.values,
        distributions=distributions,
        intermediate_values=reached,
    )


def _distributions(space: Space) -> dict[str, BaseDistribution]:
    return {name: _distribution(dimension) for name, dimension in space.items()}


def _distribution(dimension: Dimension) -> BaseDistribution:
    if not isinstance(dimension, Range):
        return CategoricalDistribution(dimension)
    if isinstance(dimension.low, int) and isinstance(dimension.high, int):
        return IntDistribution(dimension.low, dimension.high, dimension.log)
    return FloatDistribution(dimension.low, dimension.high, dimension.log)


def _rounded[Value](value: Value, dimension: Dimension) -> Value | float:
    """To three digits, which people can type."""
    if isinstance(value, float) and isinstance(dimension, Range):
        short = float(f"{value:.3g}")
        return short if short in dimension else value
    return value
