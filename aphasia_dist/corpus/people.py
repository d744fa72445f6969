"""Who a transcript is of, and which of their visits it is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from aphasia_dist.corpus.names import names_by_folder, unique_names
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.values import folded

# name01a and 12-2, but not xy0000, site1-12 or 2024-01.
_VISIT_IN_NAME = re.compile(r"(.*\d)([a-zA-Z])|(.*\d\d)-([1-9]?\d)")


def person_and_visit(stem: str) -> tuple[str, str | None]:
    stem = unicodedata.normalize("NFC", stem)
    if match := _VISIT_IN_NAME.fullmatch(stem):
        return match[1] or match[3], (match[2] or match[4]).lower()
    return stem, None


def grouped[Key: Hashable](
    recordings: Iterable[Recording], key: Callable[[Recording], Key]
) -> dict[Key, list[Recording]]:
    groups = defaultdict(list)
    for recording in recordings:
        groups[key(recording)].append(recording)
    return dict(groups)


def with_namesakes_apart(recordings: Sequence[Recording]) -> list[Recording]:
    """Tell apart the people whose transcripts in different folders have the same name."""
    transcripts = (recording for recording in recordings if recording.is_chat)
    people, options = [], []
    for namesakes in grouped(transcripts, lambda each: folded(each.person)).values():
        for person in _distinct_people(namesakes):
            people.append(person)
            options.append(names_by_folder(person[0].source.parent, person[0].person))
    names = {
        recording.name: name
        for person, name in zip(people, unique_names(options), strict=True)
        for recording in person
    }
    return [replace(each, person=names.get(each.name, each.person)) for each in recordings]


def _distinct_people(namesakes: Sequence[Recording]) -> list[list[Recording]]:
    """Folders hold one person unless their headers disagree: a false split leaks into tests."""
    folders = grouped(namesakes, lambda each: each.source.parent)
    site_of = {folder: folded(inside[0].site or "") for folder, inside in folders.items()}
    people = []
    for at_site in grouped(namesakes, lambda each: site_of[each.source.parent]).values():
        if _could_be_one_person(at_site):
            people.append(at_site)
        else:
            people += grouped(at_site, lambda each: each.source.parent).values()
    return people


def _could_be_one_person(recordings: Sequence[Recording]) -> bool:
    facts: list[set[object]] = [
        {each.sex for each in recordings},
        {each.is_control for each in recordings if each.aphasia_type},
    ]
    for visit in grouped(recordings, lambda each: each.visit).values():
        facts += [{each.aq for each in visit}, {each.age_years for each in visit}]
    return all(len(values - {None}) <= 1 for values in facts)
