"""A user's table as rows of named cells, wherever its header is and however it is spelled."""

import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median_low

from aphasia_dist.corpus.grids import GridRow, delimited_grids
from aphasia_dist.corpus.values import folded, match_key
from aphasia_dist.corpus.workbooks import WORKBOOK_SUFFIXES, workbook_rows
from aphasia_dist.problems import Problem
from aphasia_dist.text_files import UnreadableFile

MAX_TITLE_ROWS = 50

# What may follow a column's name and not change its meaning. `start (ms)` is another column.
_TITLE_NOTE = re.compile(r"(?i)[(\[](s|secs?|seconds|y|years|yrs|0 ?[-–] ?100|m/f|f/m)[)\]]$|[:*]$")

Columns = Mapping[str, Sequence[str]]  # each column's name, and its other names in order of choice


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: Sequence[str]
    places: Mapping[str, int]  # of the columns: one for all the rows, which can be many and wide

    def __getitem__(self, column: str) -> str:
        place = self.places.get(column, len(self.cells))
        return self.cells[place] if place < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    path: Path
    name: str | None  # in a workbook
    titles: dict[str, str]  # of each column that was found, as the file writes it
    rows: list[Row]

    def problem(self, line: int | None, cause: str) -> Problem:
        return Problem(
            str(self.path), line, f"sheet '{self.name}': {cause}" if self.name else cause
        )


def read_sheets(
    path: Path,
    columns: Columns,
    required: Sequence[Sequence[str]],
    problems: list[Problem],
    only: Collection[str] = (),
    *,
    others: bool = False,
) -> list[Sheet]:
    """Every sheet whose header has a column from each of the `required` sets.

    If a workbook has sheets whose `match_key` is in `only`, its others are passed over.
    With `others`, the remaining columns are kept too, under their titles in lower case.
    """
    candidates = _grids(path)
    candidates = [each for each in candidates if match_key(each[0] or "") in only] or candidates
    sheets: dict[str | None, Sheet] = {}
    lacking: dict[str | None, Sequence[Sequence[str]]] = {}
    for name, rows in candidates:
        for header in islice(rows, 0 if name in sheets else MAX_TITLE_ROWS + 1):
            places = _find_columns(header.cells or [], columns)
            absent = [choices for choices in required if places.keys().isdisjoint(choices)]
            lacking[name] = min(lacking.get(name, required), absent, key=len)
            if not absent:
                if others:
                    places = _with_other_columns(header.cells or [], places)
                sheets[name] = sheet = Sheet(path, name, _titles(path, header, places), [])
                sheet.rows.extend(_named_rows(sheet, header, places, rows, problems))
                break
    if not sheets:
        raise UnreadableFile(path, _no_header(min(lacking.values(), key=len, default=required)))
    if not any(sheet.rows for sheet in sheets.values()):
        raise UnreadableFile(path, "the table has no usable rows under its header")
    for name, missing in lacking.items():
        if 0 < len(missing) < len(required):  # a sheet with none of the columns is only notes
            problems.append(
                Problem(str(path), None, f"sheet '{name}' is left out: {_no_header(missing)}")
            )
    return list(sheets.values())


def _no_header(missing: Sequence[Sequence[str]]) -> str:
    wanted = "; ".join(" or ".join(choices) for choices in missing)
    return f"no header row has all the columns needed. Missing: {wanted}"


def _grids(path: Path) -> list[tuple[str | None, Iterator[GridRow]]]:
    """Each sheet of a workbook, or a text file cut at each delimiter in turn."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return [(name, iter(rows)) for name, rows in workbook_rows(path).items()]
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise UnreadableFile(path, "this kind of spreadsheet is not read: save it as xlsx or CSV")
    return [(None, rows) for rows in delimited_grids(path)]


def _title_key(title: str) -> str:
    return match_key(_TITLE_NOTE.sub("", title))


def _find_columns(titles: Sequence[str], columns: Columns) -> dict[str, int]:
    places = {_title_key(title): index for index, title in enumerate(titles)}
    found: dict[str, int] = {}
    for column, other_names in columns.items():
        for name in (column, *other_names):
            if match_key(name) in places:
                found.setdefault(column, places[match_key(name)])
    return found


def _with_other_columns(titles: Sequence[str], places: Mapping[str, int]) -> dict[str, int]:
    names = (re.sub(r"[\s_-]+", "_", folded(title).rstrip(":* ")) for title in titles)
    taken = set(places.values())
    return {name: i for i, name in enumerate(names) if name and i not in taken} | dict(places)


def _titles(path: Path, header: GridRow, places: Mapping[str, int]) -> dict[str, str]:
    cells = header.cells or []
    keys = [_title_key(cell) for cell in cells]
    counts = Counter(keys)
    for index in places.values():
        if counts[keys[index]] > 1:
            raise UnreadableFile(path, f"two columns are named '{cells[index]}'", header.line)
    return {column: cells[index] for column, index in places.items()}


def _named_rows(
    sheet: Sheet,
    header: GridRow,
    places: Mapping[str, int],
    rows: Iterable[GridRow],
    problems: list[Problem],
) -> Iterator[Row]:
    filled = []
    for line, cells in rows:
        if cells is None:
            cause = "a quotation mark is unpaired, or a cell is too long; the row is left out"
            problems.append(sheet.problem(line, cause))
        elif any(cells) and cells != header.cells:
            filled.append(Row(line, tuple(map(sys.intern, cells)), places))
    width = len(header.cells or [])
    # Empty cells past the header are harmless only if most rows have them. Else cells are shifted.
    widest = max(width, median_low(len(row.cells) for row in filled) if filled else 0)
    for row in filled:
        if any(row.cells[width:]) or len(row.cells) > widest:
            cause = "more cells than the header has (is a separator unquoted?); the row is left out"
            problems.append(sheet.problem(row.line, cause))
        else:
            yield row
