"""Numbers and labels as people type them, in a table's cells or a CHAT header."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset({"", "u", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", *"-–—.?"})
MAX_AGE_YEARS = 125

_SEXES = {"f": "female", "woman": "female", "m": "male", "man": "male"}
_SEXES |= {sex: sex for sex in _SEXES.values()}
_SPLITS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "development"),
    "test": ("test", "testing"),
}
_NUMBER = {
    point: re.compile(
        rf"[+-]?(?=[{point}]?\d)(\d*|[1-9]\d{{0,2}}([{group}\s'’]\d{{3}})+)([{point}]\d*)?"
        r"([eE][+-]?\d{1,2})?"
    )
    for point, group in (".,", ",.")
}
_MAX_NUMBER_CHARACTERS = 40
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,3}):([0-5]\d(?:[.,]\d{1,9})?)")


class BadValue(Exception):
    """A value cannot be used. The message names it, and says why."""


def match_key(name: str) -> str:
    """What is left of a name to compare, without its case, spaces, `_`, `-` and final period."""
    return re.sub(r"[\s_-]+", "", folded(unicodedata.normalize("NFKC", name))).removesuffix(".")


def id_key(name: str) -> str:
    """What tells ids apart. A spreadsheet saves 007 as 7, and some programs as 7.0."""
    plain = " ".join(folded(unicodedata.normalize("NFKC", name)).split()).removesuffix(".")
    number = re.fullmatch(r"(\d+)([.,]0+)?", plain)
    return number[1].lstrip("0") or "0" if number else plain


def folded(name: str) -> str:
    """A name without its letter case, and with accents composed: macOS decomposes them."""
    return unicodedata.normalize("NFC", name).casefold()


def shown(value: str) -> str:
    """A value for a message. Words are withheld: a shifted cell may hold speech."""
    return f" '{value}'" if re.fullmatch(r"[\d\W]{1,24}", value) else ""


def is_missing(value: str) -> bool:
    return value.lower() in MISSING


def decimal_mark(values: Iterable[str]) -> str | None:
    """The decimal mark of a table, if its numbers allow only one."""
    readings = (_readings(value) for value in values)
    marks = {mark for each in readings if len(each) == 1 for mark in each}
    return marks.pop() if len(marks) == 1 else None


def parse_number(value: str, what: str, mark: str | None = None) -> float | None:
    """`mark` decides whether 1,234 is near one or over a thousand."""
    if is_missing(value):
        return None
    readings = _readings(value)
    if not readings:
        raise BadValue(f"{what}{shown(value)} is not a number")
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if mark is None and "," in value:
        raise BadValue(f"{what}{shown(value)} is ambiguous (write a decimal point, and no comma)")
    return readings[mark or "."]


def parse_seconds(value: str, what: str, mark: str | None = None) -> float | None:
    """A number, or a time as a player shows it: `1:02.5` or `0:01:02.5`."""
    if clock := _CLOCK.fullmatch(value):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 9)
    return parse_number(value, f"{what} in seconds", mark)


def parse_aq(value: str) -> float | None:
    return _parse_bounded(value, "the AQ", 100)


def parse_age(value: str) -> float | None:
    return _parse_bounded(value, "the age", MAX_AGE_YEARS)


def parse_label(value: str) -> str | None:
    return None if is_missing(value) else value


def parse_sex(value: str) -> str | None:
    return parse_label(_SEXES.get(match_key(value), value.lower()))


def parse_split(value: str) -> str | None:
    if is_missing(value):
        return None
    for split, spellings in _SPLITS.items():
        if match_key(value) in spellings:
            return split
    raise BadValue(f"the split{shown(value)} is not train, validation or test")


def _parse_bounded(value: str, what: str, highest: int) -> float | None:
    # Nothing this small has thousands, so a comma is a decimal mark.
    number = parse_number(value, what, mark="," if "," in value else ".")
    if number is not None and not 0 <= number <= highest:
        raise BadValue(f"{what}{shown(value)} is outside 0 to {highest}")
    return number


def _readings(value: str) -> dict[str, float]:
    """The number that `value` is under each decimal mark that fits it."""
    if len(value) > _MAX_NUMBER_CHARACTERS:
        return {}
    value = value.replace("−", "-")
    return {
        mark: float(re.sub(rf"[^\d{mark}eE+-]", "", value).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(value)
    }
