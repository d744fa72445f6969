"""The keys of a user's table of settings, however they are spelled."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from aphasia_dist.problems import UserError, nearest


def setting_name(key: str) -> str:
    return key.lower().replace("-", "_")


def named_entries(
    table: Mapping[str, Any], names: Collection[str], place: str
) -> Iterator[tuple[str, str, Any]]:
    """Each entry's name, its key as written, and its value. `place` is where the table stands."""
    keys: dict[str, str] = {}
    for key, value in table.items():
        name = setting_name(key)
        if name not in names:
            meant = nearest(name, names)
            raise UserError(f"{place}: unknown setting '{key}': did you mean '{meant}'?")
        if keys.setdefault(name, key) != key:
            raise UserError(f"{place}: '{keys[name]}' and '{key}' are one setting: give it once")
        yield name, key, value
