"""From the command line and `aphasia.toml` to a command's settings."""

import argparse
from collections.abc import Sequence
from dataclasses import MISSING
from pathlib import Path
from typing import Any

from aphasia_dist import __version__
from aphasia_dist.cli.commands import COMMANDS, TUNE_HELP
from aphasia_dist.problems import UserError, nearest
from aphasia_dist.settings.config_file import DEFAULT_CONFIG, TUNE, read_config
from aphasia_dist.settings.needs import NeedsSettings, with_needs_of_file
from aphasia_dist.settings.schema import Field, Settings


def parse(arguments: Sequence[str]) -> tuple[str, Settings]:
    """The command's name and settings. A flag overrides the same key in the file."""
    command, rest = _command(arguments)
    settings_class = COMMANDS[command]
    given, config = read_flags(command, settings_class.__doc__, settings_class.fields(), rest)
    values = (read_config(config, command, COMMANDS) if config else {}) | given
    if config and issubclass(settings_class, NeedsSettings):
        values = with_needs_of_file(values, config, COMMANDS)
    return command, settings_class.from_values(values)


def read_flags(
    command: str, description: str | None, fields: Sequence[Field], arguments: Sequence[str]
) -> tuple[dict[str, Any], Path | None]:
    """The values given for `fields`, unchecked, and the settings file if there is one."""
    parsed, unknown = flag_parser(command, description, fields).parse_known_intermixed_args(
        arguments
    )
    if unknown:
        raise unknown_argument(unknown[0], fields)
    return given_values(parsed)


def flag_parser(
    command: str, description: str | None, fields: Sequence[Field]
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"aphasia {command}", description=description, allow_abbrev=False
    )
    parser.add_argument("--config", type=Path, help=f"settings file (default: {DEFAULT_CONFIG})")
    for field in fields:
        _add_argument(parser, field)
    return parser


def unknown_argument(argument: str, fields: Sequence[Field]) -> UserError:
    typed = argument.partition("=")[0]
    if not typed.startswith("-"):
        return UserError(f"one argument too many: '{argument}'")
    flags = ["--config", *(field.flag for field in fields if not field.positional)]
    return UserError(f"unknown flag {typed}: did you mean {nearest(typed, flags)}?")


def given_values(parsed: argparse.Namespace) -> tuple[dict[str, Any], Path | None]:
    given = {name: value for name, value in vars(parsed).items() if value not in (None, [])}
    return given, given.pop("config", DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)


def _command(arguments: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The command, of one word or two, and the arguments that follow it."""
    groups = {name.split()[0] for name in COMMANDS if " " in name}
    group = [word for word in arguments[:1] if word in groups]
    rest = arguments[len(group) :]
    if not rest or rest[0].startswith("-"):
        _overview("".join(f"{word} " for word in group)).parse_args(rest or ["--help"])
    command = " ".join([*group, rest[0]])
    if command not in COMMANDS:
        meant = nearest(command, COMMANDS if group else [*COMMANDS, *groups, TUNE])
        raise UserError(f"unknown command '{command}': did you mean '{meant}'?")
    return command, rest[1:]


def _overview(prefix: str) -> argparse.ArgumentParser:
    """The list of the commands that start with `prefix`."""
    parser = argparse.ArgumentParser(
        f"aphasia {prefix}".strip(),
        description="Research tools for recordings of people with aphasia.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, settings_class in COMMANDS.items():
        if name.startswith(prefix):
            commands.add_parser(name.removeprefix(prefix), help=settings_class.__doc__)
    if not prefix:
        commands.add_parser(TUNE, help=TUNE_HELP)
    return parser


def _add_argument(parser: argparse.ArgumentParser, field: Field) -> None:
    has_default = field.kind is not bool and field.default not in (MISSING, None, ())
    text = field.help + (f" (default: {field.default})" if has_default else "")
    options: dict[str, Any] = {"help": text.replace("%", "%%")}
    if field.positional:
        count = "*" if field.repeated else "?"
        parser.add_argument(field.name, metavar=field.flag, nargs=count, **options)
    elif field.kind is bool:
        parser.add_argument(field.flag, action=argparse.BooleanOptionalAction, **options)
    else:
        names = {Path: "PATH", int: "N", float: "X"}
        options["metavar"] = "|".join(map(str, field.choices)) or names.get(field.kind, "NAME")
        if field.repeated:
            options |= {"action": "append", "help": options["help"] + "; may be repeated"}
        parser.add_argument(field.flag, **options)
