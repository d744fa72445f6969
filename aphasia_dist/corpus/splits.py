"""Splits, whose unit is the person."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from aphasia_dist.corpus.details import two_splits
from aphasia_dist.corpus.directory import Directory
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.sheets import read_sheets
from aphasia_dist.corpus.speakers import PERSON_COLUMN
from aphasia_dist.corpus.values import BadValue, parse_split
from aphasia_dist.problems import Problem, UserError

Assignment = tuple[str, str, str]  # person, split, and where that is written


def with_splits(
    recordings: Sequence[Recording], path: Path | None, problems: list[Problem]
) -> list[Recording]:
    """Give all of a person's recordings one split: that in `path`, else the corpus's own."""
    listed = _one_split_each(_read_splits(path, recordings, problems)) if path else {}
    if path and not listed:
        raise UserError(
            f"{path}: no row gives a split to a person such as '{recordings[0].person}'"
        )
    splits = listed | _one_split_each(
        (each.person, each.split, each.name)
        for each in recordings
        if each.split and each.person not in listed
    )
    if path:
        for person in sorted({each.person for each in recordings} - splits.keys()):
            problems.append(Problem(str(path), None, f"no split for '{person}'"))
    return [replace(each, split=splits.get(each.person)) for each in recordings]


def _one_split_each(assignments: Iterable[Assignment]) -> dict[str, str]:
    first: dict[str, tuple[str, str]] = {}
    for person, split, place in assignments:
        earlier, earlier_place = first.setdefault(person, (split, place))
        if split != earlier:
            raise UserError(f"{earlier_place} and {place}: {two_splits(person, earlier, split)}")
    return {person: split for person, (split, _) in first.items()}


def _read_splits(
    path: Path, recordings: Sequence[Recording], problems: list[Problem]
) -> Iterator[Assignment]:
    directory = Directory(recordings)
    columns = {"person": (*PERSON_COLUMN["person"], "recording", "file"), "split": ()}
    for sheet in read_sheets(path, columns, (["person"], ["split"]), problems):
        for row in sheet.rows:
            # Published splits often list recordings, so a recording's name stands for its person.
            found = directory.visits_of(row["person"]) or directory.recordings_of(row["person"])
            people = {each.person for each in found}
            try:
                if len(people) > 1:
                    names = " and ".join(f"'{name}'" for name in sorted(people)[:2])
                    raise BadValue(f"the name fits several people, such as {names}")
                if people and (split := parse_split(row["split"])):
                    yield people.pop(), split, f"{path}:{row.line}"
            except BadValue as error:
                problems.append(sheet.problem(row.line, f"{error}, and is not used"))
