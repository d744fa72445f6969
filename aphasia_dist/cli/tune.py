"""`aphasia tune COMMAND`: that command's flags and table, a budget, and a search space."""

import argparse
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aphasia_dist.cli.arguments import read_flags
from aphasia_dist.cli.commands import COMMANDS
from aphasia_dist.extras import RAY_TRAIN, require
from aphasia_dist.problems import UserError, nearest
from aphasia_dist.settings.config_file import TUNE, checked_table, read_config, read_tables
from aphasia_dist.settings.corpus import OutputSettings
from aphasia_dist.settings.keys import setting_name
from aphasia_dist.settings.search_space import Space, checked_space
from aphasia_dist.settings.tune import TUNABLE, TuneSettings
from aphasia_dist.workflows.running import with_models_fetched

if TYPE_CHECKING:
    from aphasia_dist.workflows.outcome import Outcome


def run(arguments: Sequence[str]) -> tuple[OutputSettings, Outcome]:
    command, settings, budget, space, held = parse(arguments)
    require(*RAY_TRAIN, "mlflow", "optuna", purpose="tuning")
    from aphasia_dist.workflows.tune import tune

    return settings, tune(command, with_models_fetched(settings), budget, space, held=held)


def parse(arguments: Sequence[str]) -> tuple[str, OutputSettings, TuneSettings, Space, set[str]]:
    """The command, its settings, the budget, the space, and the settings that flags hold."""
    command = _command(arguments)
    fields = [*TuneSettings.fields(), *COMMANDS[command].fields()]
    flags, config = read_flags(f"{TUNE} {command}", TuneSettings.__doc__, fields, arguments[1:])
    from_file, space = _read(config, command) if config else ({}, {})
    values = from_file | flags
    own = {
        each.name: values.pop(each.name) for each in TuneSettings.fields() if each.name in values
    }
    budget, settings = TuneSettings.from_values(own), COMMANDS[command].from_values(values)
    assert isinstance(settings, OutputSettings)
    return command, settings, budget, space, set(flags)


def _command(arguments: Sequence[str]) -> str:
    if not arguments or arguments[0].startswith("-"):
        parser = argparse.ArgumentParser(f"aphasia {TUNE}", description=TuneSettings.__doc__)
        commands = parser.add_subparsers(metavar="COMMAND", required=True)
        for name, varied in TUNABLE.items():
            commands.add_parser(name, help=varied)
        if not arguments or arguments[0] in ("-h", "--help"):
            parser.parse_args(["--help"])
        raise UserError(f"name the command first, as in `aphasia {TUNE} finetune {arguments[0]}`")
    if arguments[0] in TUNABLE:
        return arguments[0]
    if arguments[0] in COMMANDS:
        raise UserError(f"{arguments[0]} has nothing to tune: choose from {', '.join(TUNABLE)}")
    meant = nearest(arguments[0], TUNABLE)
    raise UserError(f"unknown command '{arguments[0]}': did you mean '{meant}'?")


def _read(config: Path, command: str) -> tuple[dict[str, Any], Space]:
    """`[tune]` holds the budget, and `[tune.COMMAND]` the space and any budget of its own."""
    values = read_config(config, command, COMMANDS)
    if "out" in values:
        values["out"] /= TUNE  # the command's own results stay
    shared, written = dict[str, Any](), dict[str, Any]()
    for key, value in read_tables(config, COMMANDS, TUNE).get(TUNE, {}).items():
        name = key.lower().replace("_", "-")
        if not isinstance(value, dict):
            shared[key] = value
        elif name == command:
            written |= value
        elif name not in TUNABLE:
            meant = f"[{TUNE}.{(get_close_matches(name, TUNABLE) or [command])[0]}]"
            raise UserError(f"{config}: unknown table [{TUNE}.{key}]: did you mean {meant}?")
    own = {each.name: each for each in (*TuneSettings.fields(), *OutputSettings.fields())}
    budget = {k: written.pop(k) for k in list(written) if setting_name(k) in own}
    values |= checked_table(config, TUNE, shared, own.values())
    values |= checked_table(config, f"{TUNE}.{command}", budget, own.values())
    fields = {each.name: each for each in COMMANDS[command].fields()}
    return values, checked_space(written, fields, f"{config}: [{TUNE}.{command}]")
