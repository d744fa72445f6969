"""Reading one command's table from `aphasia.toml`."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from aphasia_dist.problems import UserError, nearest
from aphasia_dist.settings.model_names import is_registered
from aphasia_dist.settings.schema import Field, Settings

DEFAULT_CONFIG = Path("aphasia.toml")
TUNE = "tune"  # its table holds tables, which `aphasia tune` checks


def read_config(path: Path, command: str, classes: Mapping[str, type[Settings]]) -> dict[str, Any]:
    """The checked values under `[command]`. Relative paths are taken from the file's folder."""
    title = command.replace(" ", ".")  # the table of `aphasia ratings sheets` is [ratings.sheets]
    table = read_tables(path, classes, title).get(title, {})
    return checked_table(path, title, table, classes[command].fields())


def read_tables(path: Path, commands: Collection[str], example: str) -> dict[str, dict[str, Any]]:
    """Each command's table by its title, unchecked. `[tune]` comes with its inner tables."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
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
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in by_name:
            meant = nearest(name, by_name)
            raise UserError(f"{path}: unknown key '{key}' in [{title}]: did you mean '{meant}'?")
        try:
            values[name] = _from_folder(path.parent, by_name[name].checked(value))
        except UserError as error:
            raise UserError(f"{path}: '{key}' in [{title}]: {error}") from None
    return values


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
