"""A CHAT file's lines, joined into headers (`@`), main tiers (`*`) and dependent tiers (`%`)."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

Report = Callable[[int | None, str], None]  # takes a line and a cause

MAX_CHARACTERS = 500_000  # of a header or a dependent tier

_INDENTED_TIER = re.compile(r"\s+(?:(?:\*\w+|%[a-z]{3,}|@[A-Z]\w*):\s|@End\s*$)")


class Tier(NamedTuple):
    line: int
    label: str  # such as `@id`, `%mor` or `*PAR`: only a speaker's code keeps its letter case
    content: str | None  # None if there is no colon


def join_tiers(lines: Sequence[str], report: Report) -> Iterator[Tier]:
    for number, parts in _group_continuations(lines):
        label, colon, content = unicodedata.normalize("NFC", " ".join(parts)).partition(":")
        if label.startswith(("@", "%")) and len(content) > MAX_CHARACTERS:
            report(number, f"the line is over the limit of {MAX_CHARACTERS:,} characters; left out")
        elif label.startswith(("@", "%")):
            yield Tier(number, label.strip().lower(), content.strip() if colon else None)
        elif label.startswith("*"):
            yield Tier(number, label.strip(), content.strip() if colon else None)
        else:
            report(number, "the line starts with none of *, %, @ or a tab, and is left out")


def _group_continuations(lines: Sequence[str]) -> list[tuple[int, list[str]]]:
    groups: list[tuple[int, list[str]]] = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        if groups and line[0].isspace() and not _INDENTED_TIER.match(line):
            groups[-1][1].append(line.strip())
        else:
            groups.append((number, [line.strip()]))
    return groups
