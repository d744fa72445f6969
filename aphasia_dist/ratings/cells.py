"""Ids, text and numbers in tables that may have been through a spreadsheet."""

import re
from collections.abc import Iterable, Sequence

from aphasia_dist.corpus.sheets import Row
from aphasia_dist.corpus.values import BadValue, id_key, is_missing, parse_number


def identity(name: str) -> str:
    """What tells ids or raters apart."""
    return id_key(unguarded(name))


def natural(name: str) -> list[tuple[int, str]]:
    """A key that sorts rater 2 before rater 10."""
    parts = re.split(r"(\d+)", identity(name))
    return [(len(part) if part.isdigit() else 0, part) for part in parts]


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps text from being run as a formula."""
    return cell[1:] if re.match(r"'[=+\-@]", cell) else cell


def has_numbers(rows: Sequence[Row], column: str) -> bool:
    """Whether half or more of a column's values are numbers."""
    values = [row[column] for row in rows if not is_missing(row[column])]
    numbers = set(_numbers(set(values)))
    return bool(values) and 2 * sum(value in numbers for value in values) >= len(values)


def _numbers(values: Iterable[str]) -> Iterable[str]:
    for value in values:
        try:
            parse_number(value, "", ".")
        except BadValue:
            continue
        yield value
