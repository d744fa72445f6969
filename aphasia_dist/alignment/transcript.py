"""A CHAT file as its author saved it, and a copy that differs only in bullets and `@Media`."""

import codecs
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from aphasia_dist.corpus.chat import MAX_MEGABYTES
from aphasia_dist.corpus.main_tier import MalformedTier, parse_main_tier
from aphasia_dist.corpus.media_links import bullet, media_header
from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.corpus.tiers import join_tiers
from aphasia_dist.text_files import read_bytes, read_lines, read_text, written_lines

BEFORE_MEDIA = ("@begin", "@languages", "@participants", "@options", "@id", "@birth", "@l1 of")

_UNINTELLIGIBLE = re.compile(r"(?<![\w&:=+-])(?=(?:xxx|yyy|www)(?!\w))", re.IGNORECASE)
_DISGUISE = "\u01c2"  # a letter, behind which the parser keeps `xxx` as a word
_OVERLAP = re.compile(r"\+<|\[<\d?\]|⌊")
_BULLET = re.compile(
    r'(?:(?<=[^\s:])[ \t]+)?[\x15•]\s*(?:%\w+:"[^"]*"_)?\d+_\d+-?\s*[\x15•](?=(?P<next>\S)|)'
)
_NOT_LINKED = re.compile(r",\s*(?:unlinked|missing)\b(?=\s*(?:,|$))", re.IGNORECASE)


class Turn(NamedTuple):
    utterance: Utterance
    words: list[str]  # those of its text, and `xxx`, `yyy` and `www` where they stand
    overlaps: bool


class Transcript:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        # With its own line ends. CHAT is UTF-8, so only that encoding's mark is kept.
        has_mark = read_bytes(recording.source, MAX_MEGABYTES).startswith(codecs.BOM_UTF8)
        self._lines = written_lines(
            "\ufeff" * has_mark + read_text(recording.source, MAX_MEGABYTES)
        )
        strays: list[int] = []
        plain = read_lines(recording.source, MAX_MEGABYTES)
        self._tiers = list(join_tiers(plain, lambda line, _: strays.append(line or 0)))
        starts = sorted([*(tier.line for tier in self._tiers), *strays, len(plain) + 1])
        self._extents = {
            first: [i for i in range(first - 1, stop - 1) if plain[i].strip()]
            for first, stop in pairwise(starts)
        }
        contents = {tier.line: tier.content or "" for tier in self._tiers}
        self.turns = [_turn(each, contents[each.line]) for each in recording.utterances]

    def with_bullets(self, spans: Mapping[int, tuple[float, float] | None]) -> str:
        """The utterance at each line number loses any bullets, and ends in that of its span."""
        lines = self._lines.copy()
        for number, span in spans.items():
            first, stop = number - 1, self._extents[number][-1] + 1
            tier = _without_bullets("".join(lines[first:stop]))
            if span:
                tier = f"{tier.rstrip()} {bullet(*span)}{_line_end(tier)}"
            lines[first:stop] = [tier] + [""] * (stop - first - 1)
        if any(spans.values()):
            self._link_media(lines)
        return "".join(lines)

    def _link_media(self, lines: list[str]) -> None:
        if found := [tier for tier in self._tiers if tier.label == "@media"]:
            for index in self._extents[found[0].line]:
                lines[index] = _NOT_LINKED.sub("", lines[index])
            return
        source, media = self.recording.source, self.recording.media
        header = media_header(source.stem, media or source) + (_line_end(lines[0]) or "\n")
        opening = [t for t in self._tiers if t.line < self.turns[0].utterance.line]
        if earlier := [t for t in opening if t.label.startswith(("@utf8", *BEFORE_MEDIA))]:
            lines[self._extents[earlier[-1].line][-1]] += header
        else:
            mark = "\ufeff" * lines[0].startswith("\ufeff")
            lines[0] = mark + header + lines[0].removeprefix(mark)


def _turn(utterance: Utterance, content: str) -> Turn:
    words = utterance.text.split()
    if utterance.has_unintelligible:
        try:
            said = parse_main_tier(_UNINTELLIGIBLE.sub(_DISGUISE, content)).said
            words = [word.replace(_DISGUISE, "") for word in said]
        except MalformedTier:  # the added words took it over a limit
            pass
    return Turn(utterance, words, bool(_OVERLAP.search(content)))


def _without_bullets(tier: str) -> str:
    """The words on either side stay apart. A continuation line goes if it held nothing else."""
    left, count = _BULLET.subn(lambda found: " " if found["next"] else "", tier)
    return "".join(filter(str.strip, written_lines(left))) if count else tier


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
