"""The tables that raters send back: which files, which columns are scores, and who rated."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from aphasia_dist.corpus.folders import files_under, without_side_files
from aphasia_dist.corpus.names import names_by_folder, unique_names
from aphasia_dist.corpus.sheets import Columns, Sheet, read_sheets
from aphasia_dist.corpus.values import is_missing, match_key
from aphasia_dist.corpus.workbooks import WORKBOOK_SUFFIXES
from aphasia_dist.problems import Problem, UserError, nearest
from aphasia_dist.ratings.cells import has_numbers, identity, unguarded
from aphasia_dist.ratings.key import ITEM_ID, KEY_PATTERNS
from aphasia_dist.ratings.scale import DIMENSIONS, MEAN_COLUMN
from aphasia_dist.text_files import UnreadableFile

MAX_MEGABYTES = 32
SUFFIXES = (".csv", ".tsv", ".txt", ".xls", ".ods", ".numbers", *WORKBOOK_SUFFIXES)
LABELS: Columns = {
    "id": ("item id", "item", "utterance id"),
    "rater": ("rater id", "rater name", "judge", "annotator", "listener", "coder"),
    "model": ("system",),
    "person": ("speaker", "speaker id", "participant", "participant id"),
    "band": (),
    "dimension": ("criterion",),
    "note": ("notes", "comment", "comments", "remark", "remarks"),
}
COLUMNS: Columns = {**LABELS, **dict.fromkeys(DIMENSIONS, ())}
REQUIRED = (["id"], ["rater", "accuracy"])  # our own sheets do without a rater's name
NO_SCORE = re.compile(
    r"reference|hypothesis|transcript|text|utterance|item|recording|speaker|participant|audio|"
    r"media|file|task|aphasia_type|aq|age|start|end|date|time(stamp)?|row|index|#|no\.?|unnamed.*|"
    + MEAN_COLUMN
)


@dataclass(frozen=True)
class RatingTable:
    sheet: Sheet
    is_ours: bool  # from `ratings sheets`, and so on its scale
    score_columns: Sequence[str]
    default_rater: str | None  # of rows that name none


def rating_files(
    places: Sequence[Path], results: Collection[str], problems: list[Problem]
) -> list[Path]:
    """Each file once. In folders, our `results` and keys are passed over."""
    passed_over = [*results, *KEY_PATTERNS]
    files: dict[Path, Path] = {}
    for place in without_side_files(places):
        found = [place]
        if place.is_dir():
            inside = files_under(place, SUFFIXES, problems)
            found = [p for p in inside if not any(map(p.match, passed_over))]
            if not found:
                problems.append(Problem(str(place), None, "the folder has no table of ratings"))
        for path in found:
            files.setdefault(path.resolve(), path)
    return list(files.values())


def rating_sheets(path: Path, problems: list[Problem]) -> list[Sheet]:
    try:
        if path.is_file() and path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise UnreadableFile(path, f"a table of ratings may have {MAX_MEGABYTES} MB at most")
        return read_sheets(path, COLUMNS, REQUIRED, problems, others=True)
    except UnreadableFile as error:
        cause = f"{error.problem.problem}; the file is left out"
        problems.append(Problem(str(path), error.problem.line, cause))
        return []


def read_tables(
    files: Sequence[Path], wanted: Sequence[str], problems: list[Problem]
) -> list[RatingTable]:
    """`wanted` names the score columns. Without it they are ours, or all that hold numbers."""
    sheets = [sheet for path in files for sheet in rating_sheets(path, problems) if sheet.rows]
    titles = {match_key(name): name for sheet in sheets for name in sheet.titles}
    for name in wanted:
        if sheets and match_key(name) not in titles:
            meant = nearest(name, titles.values())
            raise UserError(f"--score: no table has a column '{name}': did you mean '{meant}'?")
    tables = []
    for sheet, file_name in zip(sheets, unique_names(list(map(_names, sheets))), strict=True):
        is_ours = any(ITEM_ID.fullmatch(row["id"]) for row in sheet.rows)
        columns = [name for name in sheet.titles if match_key(name) in map(match_key, wanted)]
        if not wanted:
            columns = _score_columns(sheet, is_ours, problems)
        named = {identity(row["rater"]): row["rater"] for row in sheet.rows if row["rater"]}
        only_rater = None if len(named) > 1 else unguarded(next(iter(named.values()), file_name))
        tables.append(RatingTable(sheet, is_ours, columns, only_rater))
    return tables


def _names(sheet: Sheet) -> list[str]:
    names = names_by_folder(sheet.path.parent, sheet.path.stem)
    return [*names, f"{sheet.path.stem}_{sheet.name or sheet.path.suffix[1:]}"]


def _score_columns(sheet: Sheet, is_ours: bool, problems: list[Problem]) -> list[str]:
    columns, is_ours = [], is_ours and "dimension" not in sheet.titles
    for name, title in sheet.titles.items():
        if name in LABELS or NO_SCORE.fullmatch(name):
            continue
        if name in DIMENSIONS or (not is_ours and has_numbers(sheet.rows, name)):
            columns.append(name)
        elif not all(is_missing(row[name]) for row in sheet.rows):
            why = "is none of the sheets' dimensions" if is_ours else "holds mostly no numbers"
            cause = f"column '{title}' {why}; it is left out unless --score names it"
            problems.append(sheet.problem(None, cause))
    return columns
