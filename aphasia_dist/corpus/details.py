"""The columns that describe a recording, which corpus tables and speaker tables share."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from aphasia_dist.corpus import values
from aphasia_dist.corpus.dates import is_day_first, parse_date
from aphasia_dist.corpus.sheets import Columns, Row, Sheet
from aphasia_dist.problems import Problem, UserError

DETAIL_COLUMNS: Columns = {
    "aq": ("WAB AQ", "WAB-R AQ", "aphasia quotient", "AQ score", "WAB AQ score"),
    "type": ("WAB type", "aphasia type", "group"),
    "age": ("age years", "age at testing"),
    "sex": ("gender",),
    "site": (),
    "visit": (),
    "date": ("test date", "date of test", "recording date"),
    "split": (),
}
_FIELDS = {"type": "aphasia_type", "age": "age_years"}


class DetailReader:
    """Reads a sheet's rows into fields of `Recording`, and reports each bad cell once."""

    def __init__(self, sheet: Sheet, problems: list[Problem]) -> None:
        self.sheet = sheet
        self._problems = problems
        self._read: dict[int, dict[str, Any]] = {}
        day_first = is_day_first(row["date"] for row in sheet.rows)
        self._parsers: dict[str, Callable[[str], Any]] = {
            "aq": values.parse_aq,
            "age": values.parse_age,
            "sex": values.parse_sex,
            "date": partial(parse_date, day_first=day_first),
            "split": values.parse_split,
        }
        # AphasiaBank's results workbook writes 0 for a test that was not given.
        self._zero_is_missing = {
            column for column, title in sheet.titles.items() if title.lower().startswith("wab")
        }

    def read(self, row: Row) -> dict[str, Any]:
        """The row's details by column, without those that are missing."""
        if row.line not in self._read:
            cells = ((name, self._cell(row, name)) for name in DETAIL_COLUMNS if row[name])
            self._read[row.line] = {name: value for name, value in cells if value is not None}
        return self._read[row.line]

    def _cell(self, row: Row, column: str) -> Any:
        try:
            value = self._parsers.get(column, values.parse_label)(row[column])
        except values.BadValue as error:
            self._problems.append(self.sheet.problem(row.line, f"{error}, and is not used"))
            return None
        return None if column in self._zero_is_missing and value in (0, "0") else value


def agreed_details(
    rows: Iterable[tuple[DetailReader, Row]], person: str, problems: list[Problem]
) -> dict[str, Any]:
    """The fields of one recording, from all its rows. Where they disagree, neither is believed."""
    first: dict[str, tuple[Any, int]] = {}
    disputed = set()
    for reader, row in rows:
        for column, value in reader.read(row).items():
            earlier, line = first.setdefault(column, (value, row.line))
            if column in disputed or _is_same(value, earlier):
                continue
            if column == "split":
                where = f"{reader.sheet.path}:{row.line}"
                raise UserError(f"{where}: {two_splits(person, earlier, value)}")
            disputed.add(column)
            cause = f"{column} differs from line {line} for one recording; neither is used"
            problems.append(reader.sheet.problem(row.line, cause))
    agreed = {column: value for column, (value, _) in first.items() if column not in disputed}
    return {_FIELDS.get(column, column): value for column, value in agreed.items()}


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        return values.match_key(one) == values.match_key(other)
    return one == other


def two_splits(person: str, one: str, other: str) -> str:
    return f"'{person}' is in both {one} and {other}; all of a person's speech belongs in one split"
