"""From a command's settings and a user's space to a sweep, refusing what no trial could do."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

from aphasia_dist.digests import digest_of
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.runtime.sweeps.journal import Journal
from aphasia_dist.runtime.sweeps.sweep import Sweep
from aphasia_dist.settings.corpus import OutputSettings
from aphasia_dist.settings.search_space import Range, Space, checked_space
from aphasia_dist.settings.tune import TUNABLE, TuneSettings
from aphasia_dist.workflows.tunables.protocol import Tunable

JOURNALS = "sweeps"


def usable_space(command: str, settings: OutputSettings, written: Mapping[str, Any]) -> Space:
    """Needs no data, so a mistake shows at once."""
    variable = _module(command).variable
    fields, allowed = {each.name: each for each in settings.fields()}, variable(settings)
    space = checked_space(written, fields, "the search space")
    for name, dimension in space.items():
        if name not in allowed:
            raise UserError(
                f"this sweep cannot vary '{name}', only {', '.join(allowed)}"
                + "; --architecture decides which" * ("architecture" in fields)
            )
        for value in (dimension.low, dimension.high) if isinstance(dimension, Range) else dimension:
            if variable(replace(settings, **{name: value})) != allowed:
                raise UserError(f"{name} '{value}' is scored in another way: give it its own sweep")
    return space


def prepare(command: str, settings: OutputSettings, problems: list[Problem]) -> Tunable:
    return _module(command).prepare(settings, problems)


def open_sweep(
    tunable: Tunable, budget: TuneSettings, given: Space, held: Collection[str] = ()
) -> Sweep:
    """It goes on from an earlier one's trials, if only the budget or the hardware has changed."""
    whole = given or tunable.space
    space = {name: whole[name] for name in whole if name not in held}
    if not space:
        raise UserError(f"flags hold all that could vary ({', '.join(whole)}): leave one out")
    settings, objective = tunable.settings, tunable.objective
    defaults = {name: getattr(settings, name) for name in space}
    defaults |= {name: tunable.resolved.get(name) for name in space if defaults[name] is None}
    described = {name: repr(dimension) for name, dimension in space.items()}
    digest = digest_of(objective.digest, objective.training.seed, described, budget.grace_epochs)
    journal = Journal(settings.out.absolute() / JOURNALS / digest[:16])
    return Sweep(journal, space, defaults, budget, objective.training.seed)


def _module(command: str) -> ModuleType:
    if command not in TUNABLE:
        raise UserError(f"{command} has nothing to tune: choose from {', '.join(TUNABLE)}")
    return import_module(f"aphasia_dist.workflows.tunables.{command.replace('-', '_')}")
