"""The values that a sweep may give each setting, and how a user's are checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from aphasia_dist.problems import UserError
from aphasia_dist.settings.keys import named_entries
from aphasia_dist.settings.schema import Field

RANGE_KEYS = ("low", "high", "log")
FORMS = "give a list of choices, or a range such as { low = 0.1, high = 0.5 }"


@dataclass(frozen=True)
class Range:
    """Both ends are included. Between two `int`s, only whole numbers are."""

    low: float
    high: float
    log: bool = False

    def __contains__(self, value: Any) -> bool:
        return value is not None and self.low <= value <= self.high

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + ", logarithmic" * self.log


type Dimension = Range | tuple[Any, ...]
type Space = Mapping[str, Dimension]
type Values = dict[str, Any]  # one for each setting of a space


def around(value: float, factor: float, at_most: float = 1.0) -> Range:
    return Range(float(f"{value / factor:.3g}"), min(float(f"{value * factor:.3g}"), at_most), True)


def checked_space(table: Mapping[str, Any], fields: Mapping[str, Field], place: str) -> Space:
    """`fields` are the command's settings, and `place` says where the table was written."""
    space = {}
    for name, key, written in named_entries(table, fields, place):
        try:
            space[name] = _dimension(written, fields[name])
        except UserError as error:
            raise UserError(f"{place}: '{key}': {error}") from None
    return space


def _dimension(written: Any, field: Field) -> Dimension:
    if isinstance(written, Range):
        written = vars(written)
    if isinstance(written, Mapping):
        return _range({key.lower(): value for key, value in written.items()}, field)
    if not isinstance(written, list | tuple):
        raise UserError(FORMS)
    if not written:
        raise UserError("the list of choices is empty")
    return tuple(dict.fromkeys(field.checked(each) for each in written))


def _range(written: Mapping[str, Any], field: Field) -> Range:
    if field.kind not in (int, float):
        raise UserError("it is not a number: give a list of choices")
    for key in written.keys() - RANGE_KEYS:
        raise UserError(f"unknown key '{key}': a range has low, high and perhaps log")
    if written.get("low") is None or written.get("high") is None:
        raise UserError("a range needs both low and high")
    low, high, log = (
        field.checked(written["low"]),
        field.checked(written["high"]),
        written.get("log"),
    )
    if not isinstance(log, bool | None):
        raise UserError(f"log takes true or false, not {log!r}")
    if low >= high:
        raise UserError(f"the range from {low:g} to {high:g} is empty: low must be below high")
    if not math.isfinite(high - low):
        raise UserError("the range must be finite")
    if log and low <= 0:
        raise UserError("a logarithmic range must start above 0")
    return Range(low, high, bool(log))
