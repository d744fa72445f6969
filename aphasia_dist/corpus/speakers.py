"""`--speakers`: a table of people or recordings, or AphasiaBank's results workbook."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aphasia_dist.corpus.details import DETAIL_COLUMNS, DetailReader, agreed_details
from aphasia_dist.corpus.directory import Directory, in_folder
from aphasia_dist.corpus.people import grouped
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.sheets import Columns, Row, read_sheets
from aphasia_dist.corpus.values import folded, match_key
from aphasia_dist.corpus.visits import visit_key, visit_keys
from aphasia_dist.problems import Problem, UserError

PERSON_COLUMN: Columns = {
    "person": (
        *("speaker", "participant id", "participant", "speaker id", "person id"),
        *("subject id", "patient id", "subject"),
    )
}
COLUMNS: Columns = {"recording": ("file", "filename", "audio"), **PERSON_COLUMN, **DETAIL_COLUMNS}
VISIT_SHEETS = {"time1": True, "repeats": False}  # whether the sheet is of first visits

Entry = tuple[DetailReader, Row]


def with_speakers(
    recordings: Sequence[Recording], path: Path, problems: list[Problem]
) -> list[Recording]:
    """Add the table's details, which replace those from the corpus.

    Rows of other people are passed over: one workbook covers all of AphasiaBank.
    """
    entries = _read_entries(path, problems)
    matcher = _Matcher(recordings)
    by_recording: dict[str, list[Entry]] = defaultdict(list)
    by_person: dict[str, list[Entry]] = defaultdict(list)
    strangers: list[Entry] = []
    for reader, row in entries:
        try:
            matches, names_recording = matcher.look_up(reader, row)
        except _Unclear as error:
            problems.append(reader.sheet.problem(row.line, f"{error}; the row is not used"))
            continue
        strangers += [] if matches else [(reader, row)]
        for recording in matches:
            (by_recording if names_recording else by_person)[recording.name].append((reader, row))
    if not by_recording and not by_person:
        example = recordings[0]
        raise UserError(
            f"{path}: no row names just one person or recording of the corpus, "
            f"such as '{example.person}' or '{example.name}'"
        )

    people = _people(recordings, by_recording, path)
    described, unlisted = [], []
    for recording in recordings:
        general, own = by_person[recording.name], by_recording[recording.name]
        if not (recording.is_control or general or own):
            unlisted.append(recording)
        fields = agreed_details(general, recording.person, problems)
        fields |= agreed_details(own, recording.person, problems)
        described.append(replace(recording, person=people[recording.name], **fields))
    # A table may correct a few people or cover other corpora, so a typo shows on the shorter side.
    blames_rows = len(strangers) < len(unlisted)
    for reader, row in strangers if blames_rows else []:
        cause = f"'{row['recording'] or row['person']}' is not in the corpus; the row is not used"
        problems.append(reader.sheet.problem(row.line, cause))
    for each in unlisted:
        if each.aq is None or (strangers and not blames_rows):
            problems.append(Problem(str(path), None, f"no row for '{each.name}'"))
    return described


def _people(
    recordings: Sequence[Recording], rows: Mapping[str, list[Entry]], path: Path
) -> dict[str, str]:
    """Each recording's person. A visit with no row stays with the person's other visits."""
    people: dict[str, str] = {}
    for person, visits in grouped(recordings, lambda each: each.person).items():
        given: dict[str, str] = {}
        for each in visits:
            entries = rows.get(each.name, [])
            for name in sorted({row["person"] for _, row in entries if row["recording"]} - {""}):
                if given.setdefault(each.name, name) != name:
                    raise UserError(
                        f"{path}: '{each.name}' is both '{given[each.name]}' and '{name}'"
                    )
        new_names = set(given.values())
        default = new_names.pop() if len(new_names) == 1 else person
        people |= {each.name: given.get(each.name, default) for each in visits}
    return people


def _read_entries(path: Path, problems: list[Problem]) -> list[Entry]:
    required = (["person", "recording"], ["recording", *DETAIL_COLUMNS])
    sheets = read_sheets(path, COLUMNS, required, problems, only=VISIT_SHEETS)
    readers = [DetailReader(sheet, problems) for sheet in sheets]
    return [(reader, row) for reader in readers for row in reader.sheet.rows]


class _Unclear(Exception):
    """A row does not say whom it is about."""


class _Matcher:
    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._visits = visit_keys(recordings)
        self._directory = Directory(recordings)

    def look_up(self, reader: DetailReader, row: Row) -> tuple[list[Recording], bool]:
        """The recordings that a row describes, and whether it names one rather than a person."""
        directory, person = self._directory, row["person"]
        if row["recording"]:
            return self._one_person(directory.recordings_of(row["recording"]), row), True
        if not person:
            raise _Unclear("no person or recording is named")
        if not directory.is_person(person) and (named := directory.recordings_of(person)):
            return self._one_person(named, row), True
        visits = self._one_person(directory.visits_of(person), row)
        return [each for each in visits if self._is_that_visit(each, reader, row)], False

    def _one_person(self, matches: list[Recording], row: Row) -> list[Recording]:
        for column in ("person", "site"):
            if len({each.person for each in matches}) > 1 and row[column]:
                wanted = folded(row[column])
                fitting = [
                    each for each in matches if folded(getattr(each, column) or "") == wanted
                ]
                # A bare recording has no header, so only its folder tells its site.
                matches = fitting or in_folder(matches, row[column]) or matches
        if len({each.person for each in matches}) > 1:
            names = " and ".join(f"'{each.name}'" for each in matches[:2])
            raise _Unclear(f"the name fits several people, as in {names} (add a site column)")
        return matches

    def _is_that_visit(self, recording: Recording, reader: DetailReader, row: Row) -> bool:
        keys = self._visits[recording.name]
        if row["visit"] and (recording.visit or keys != {"1", "first", "last"}):
            return visit_key(row["visit"]) in keys
        sheet = match_key(reader.sheet.name or "")
        return sheet not in VISIT_SHEETS or VISIT_SHEETS[sheet] == ("1" in keys)
