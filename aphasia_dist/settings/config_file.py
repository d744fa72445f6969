"""Reading one command's table from `aphasia.toml`."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from aphasia_dist.problems import UserError, nearest
from aphasia_dist.settings.keys import named_entries
from aphasia_dist.settings.model_names import is_registered
from aphasia_dist.settings.schema import Field, Settings
from aphasia_dist.text_files import read_lines

DEFAULT_CONFIG = Path("aphasia.toml")
MAX_MEGABYTES = 1
MAX_LINE_CHARACTERS = 100_000
TUNE = "tune"  # its table holds tables, which `aphasia tune` checks

_MENDS = {
    "\xa0": "replace the no-break space with a plain one",
    "[“”‘’]": "write straight quotation marks",
    r"\\": "write a path with / in place of \\",
    r"=\s*-?\d+,\d": "write a decimal point, not a comma",
    r"=\s*(True|False|TRUE|FALSE|yes|no)\b": "write true or false, in lower case",
}


def read_config(path: Path, command: str, classes: Mapping[str, type[Settings]]) -> dict[str, Any]:
    """The checked values under `[command]`. Relative paths are taken from the file's folder."""
    title = command.replace(" ", ".")  # the table of `aphasia ratings sheets` is [ratings.sheets]
    table = read_tables(path, classes, title).get(title, {})
    return checked_table(path, title, table, classes[command].fields())


def read_toml(path: Path) -> dict[str, Any]:
    text = "".join(read_lines(path, MAX_MEGABYTES, MAX_LINE_CHARACTERS))
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UserError(f"{path} is not valid TOML: it is nested too deeply") from None
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML: {error}{_likely_cause(text, error)}") from None


def read_tables(path: Path, commands: Collection[str], example: str) -> dict[str, dict[str, Any]]:
    """Each command's table by its title, unchecked. `[tune]` comes with its inner tables."""
    document = read_toml(path)
    known = {_plain(name): name.replace(" ", ".") for name in (*commands, TUNE)}
    groups = {name.split()[0] for name in commands if " " in name}
    tables: dict[str, dict[str, Any]] = {}
    for name, table in _entries(document, groups):
        if not isinstance(table, dict):
            raise UserError(f"{path}: '{name}' must stand under a table, such as [{example}]")
        if _plain(name) not in known:
            meant = known[nearest(_plain(name), known)]
            raise UserError(f"{path}: unknown table [{name}]: did you mean [{meant}]?")
        tables.setdefault(known[_plain(name)], {}).update(table)
    return tables


def checked_table(
    path: Path, title: str, table: Mapping[str, Any], fields: Iterable[Field]
) -> dict[str, Any]:
    by_name, values = {field.name: field for field in fields}, {}
    for name, key, value in named_entries(table, by_name, f"{path}: [{title}]"):
        try:
            values[name] = _from_folder(path.parent, by_name[name].checked(value))
        except UserError as error:
            raise UserError(f"{path}: '{key}' in [{title}]: {error}") from None
    return values


def _likely_cause(text: str, error: ValueError) -> str:
    """TOML's own messages say where a fault is, but seldom what it is."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    return next((f": {mend}" for sign, mend in _MENDS.items() if re.search(sign, line)), "")


def _entries(document: Mapping[str, Any], groups: Collection[str]) -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if name.lower() in groups and isinstance(value, dict):
            yield from ((f"{name}.{inner}", table) for inner, table in value.items())
        else:
            yield name, value


def _plain(title: str) -> str:
    return re.sub(r"[_. ]", "-", title.lower())


def _from_folder(folder: Path, value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_from_folder(folder, each) for each in value)
    return folder / value if isinstance(value, Path) and not is_registered(value) else value
