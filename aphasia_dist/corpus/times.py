"""The columns that say when an utterance of a table starts and ends."""

from aphasia_dist.corpus.sheets import Columns, Row, Sheet
from aphasia_dist.corpus.values import (
    BadValue,
    decimal_mark,
    is_missing,
    parse_number,
    parse_seconds,
)

_EDGES = {"start": ("start", "begin", "onset"), "end": ("end", "stop")}


def _titles(edge: str, *units: str) -> list[str]:
    names = (f"{name}{time}" for time in ("", " time") for name in _EDGES[edge])
    return [f"{name} {unit}" for name in names for unit in units]


TIME_COLUMNS: Columns = {
    **{edge: _titles(edge, "", "seconds", "s", "sec", "secs") for edge in _EDGES},
    **{f"{edge}_ms": _titles(edge, "ms", "msec", "(ms)", "(msec)", "[ms]") for edge in _EDGES},
    "duration": (),
}


def mark_of(sheet: Sheet) -> str | None:
    """The decimal mark of the sheet's times."""
    columns = [column for column in (*TIME_COLUMNS, "aq") if column in sheet.titles]
    return decimal_mark({row[column] for row in sheet.rows for column in columns})


def is_timed(row: Row) -> bool:
    return not all(is_missing(row[edge]) and is_missing(row[f"{edge}_ms"]) for edge in _EDGES)


def span_of(row: Row, mark: str | None) -> tuple[float, float | None]:
    """In seconds. With no end, it lasts to that of the media."""
    start, end = _seconds(row, "start", mark), _seconds(row, "end", mark)
    if (
        start is None
        and end is not None
        and not row.places.keys().isdisjoint(("start", "start_ms"))
    ):
        raise BadValue("there is an end but no start (write 0 for the file's beginning)")
    if start is not None and end is None:
        duration = parse_seconds(row["duration"], "the duration", mark)
        end = None if duration is None else round(start + duration, 9)
    if start and start < 0:
        raise BadValue("the start is negative")
    if end is not None and end < (start or 0):
        raise BadValue("the end is before the start")
    return start or 0.0, end


def _seconds(row: Row, edge: str, mark: str | None) -> float | None:
    if row[edge]:
        return parse_seconds(row[edge], f"the {edge}", mark)
    milliseconds = parse_number(row[f"{edge}_ms"], f"the {edge} in milliseconds", mark)
    return None if milliseconds is None else milliseconds / 1000
