"""The cells of a CSV or TSV file, as text, with the line of each row."""

import csv
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aphasia_dist.text_files import UnreadableFile, read_lines

MAX_MEGABYTES = 256
MAX_LINE_CHARACTERS = 1_000_000
MAX_READINGS = 60  # of each line, on average: every row above the header may cost one
DELIMITERS = ",;\t|"

# Pasted text brings no-break spaces, and marks that take no room.
_UNSEEN = str.maketrans("\xa0\u202f", "  ", "\xad\u200b\u200e\u200f\u2060\ufeff")


class GridRow(NamedTuple):
    line: int
    cells: list[str] | None  # None if the row's quotation marks do not pair


def plain_cell(cell: str) -> str:
    """Cells that look the same are equal."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_UNSEEN))
    return cell.strip()


def delimited_grids(path: Path) -> list[Iterator[GridRow]]:
    """The file cut at each delimiter in turn."""
    lines = read_lines(path, MAX_MEGABYTES, MAX_LINE_CHARACTERS)
    return [_rows(path, lines, delimiter) for delimiter in DELIMITERS]


def _rows(path: Path, lines: Sequence[str], delimiter: str) -> Iterator[GridRow]:
    """After a bad quotation mark, reading goes on at the next line, so it swallows no rows."""
    done = read = 0
    while done < len(lines):
        first = done
        rest = (lines[index] for index in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield GridRow(done + 1, list(map(plain_cell, cells)))
                done = first + reader.line_num
        except csv.Error:
            done += 1
            if (read := read + reader.line_num) > MAX_READINGS * len(lines):
                raise UnreadableFile(path, "too many quotation marks are unpaired", done) from None
            yield GridRow(done, None)
