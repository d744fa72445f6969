"""The cells of an Excel workbook, as text, with the number of each row."""

import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import fastexcel

from aphasia_dist.corpus.folders import LOCK_PREFIX
from aphasia_dist.corpus.grids import MAX_MEGABYTES, GridRow, plain_cell
from aphasia_dist.text_files import UnreadableFile, read_bytes

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MAX_CELLS = 10_000_000  # from A1 to each sheet's last row and column, empty ones included

# fastexcel tells neither a sheet's size before it fills memory with it, nor its merged cells.
_FILLED_CELL = re.compile(rb'[<:]c [^<>]{0,99}?\br="([A-Z]{1,3})(\d{1,9})"[^<>]{0,99}(?<!/)>')
_SHARED_TEXT = re.compile(rb' t="s"[^<>]{0,99}>\s*<(?:\w+:)?v>(\d{1,9})<')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,9}):[A-Z]{1,3}(\d{1,9})"')
_DAMAGE = (BadZipFile, zlib.error, ElementTree.ParseError, fastexcel.FastExcelError)


def workbook_rows(path: Path) -> dict[str, list[GridRow]]:
    """The rows of each visible sheet. A cell that is merged down several rows is in each."""
    content = read_bytes(path, MAX_MEGABYTES)
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MEGABYTES * 10**6:
                raise UnreadableFile(
                    path, f"the workbook unpacks to over {MAX_MEGABYTES} MB, the limit"
                )
            sources = dict(_visible_sheets(archive))
            _check_cells(path, sources)
            _check_text(path, archive, sources)
        workbook = fastexcel.read_excel(content)
        return {name: _rows(workbook, name, source) for name, source in sources.items()}
    except (*_DAMAGE, EOFError, KeyError, RuntimeError, ValueError):
        cause = "not an Excel workbook, or damaged, or locked by a password"
        if path.name.startswith(LOCK_PREFIX):
            cause = "this is no workbook, but the file by which Excel locks an open one"
        raise UnreadableFile(path, cause) from None


def _visible_sheets(archive: ZipFile) -> Iterator[tuple[str, bytes]]:
    """Each one's name and XML."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        (link,) = (value for key, value in sheet.items() if key.endswith("}id"))
        if sheet.get("state", "visible") == "visible":
            member = str(PurePosixPath("/xl") / targets.pop(link)).lstrip("/")
            if (source := archive.read(member)).count(b"sheetData"):  # a chart has none
                yield sheet.get("name", ""), source


def _check_cells(path: Path, sources: dict[str, bytes]) -> None:
    cells = 0
    for name, source in sources.items():
        letters, last_row = {b"A"}, 0
        for cell in _FILLED_CELL.finditer(source):
            letters.add(cell[1])
            last_row = max(last_row, int(cell[2]))
        last_column = max(letters, key=_column_number)
        if (cells := cells + last_row * _column_number(last_column)) > MAX_CELLS:
            raise UnreadableFile(
                path,
                f"sheet '{name}' reaches to {last_column.decode()}{last_row}, over the limit of "
                f"{MAX_CELLS:,} cells: clear any stray cell there, or save the table as CSV",
            )


def _check_text(path: Path, archive: ZipFile, sources: dict[str, bytes]) -> None:
    """A text is stored once, but takes memory in every cell that shows it."""
    if "xl/sharedStrings.xml" in archive.namelist():
        uses = Counter(int(m[1]) for xml in sources.values() for m in _SHARED_TEXT.finditer(xml))
        texts = re.split(rb"<(?:\w+:)?si\b", archive.read("xl/sharedStrings.xml"))[1:]
        if sum(uses[place] * len(text) for place, text in enumerate(texts)) > MAX_MEGABYTES * 10**6:
            raise UnreadableFile(path, f"the cells hold over {MAX_MEGABYTES} MB of text, the limit")


def _rows(workbook: fastexcel.ExcelReader, name: str, source: bytes) -> list[GridRow]:
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width:
        return []
    grid = [[plain_cell(cell or "") for cell in row] for row in sheet.to_polars().iter_rows()]
    places = {each.absolute_index + 1: each.index for each in sheet.selected_columns}
    for letters, first, last in _MERGED.findall(source):
        if (place := places.get(_column_number(letters))) is not None:
            merged = grid[int(first) - 1 : int(last)]
            for row in merged[1:]:
                row[place] = merged[0][place]
    return [GridRow(line, cells) for line, cells in enumerate(grid, start=1)]


def _column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
