"""The records that pass through everything."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aphasia_dist.corpus.values import match_key
from aphasia_dist.problems import Problem

CHAT_SUFFIX = ".cha"


@dataclass(frozen=True, slots=True, kw_only=True)
class WordError:
    """An error code such as `p:n`, on the words `text.split()[first:stop]`."""

    code: str
    first: int
    stop: int
    target: str | None


class ChatTiers(NamedTuple):
    """An utterance as its transcript writes it."""

    main: str
    mor: str | None = None
    gra: str | None = None
    wor: str | None = None
    mor_fits: bool = True  # whether `mor` has an item for each word
    follows_broken: bool = False  # whether the utterance before it could not be read


@dataclass(frozen=True, slots=True, kw_only=True)
class Utterance:
    id: str  # unique in the corpus
    line: int  # in the recording's `source`
    speaker: str
    is_participant: bool
    text: str  # what was said
    target: str  # what was meant
    start: float | None  # seconds; None if untimed
    end: float | None  # None with a start: to the end of the media
    task: str | None = None
    errors: tuple[WordError, ...] = ()
    postcodes: tuple[str, ...] = ()
    has_unintelligible: bool = False
    tiers: ChatTiers | None = field(default=None, compare=False)  # None unless it is from CHAT


@dataclass(frozen=True, slots=True, kw_only=True)
class Recording:
    """One participant's sitting. Two participants in one media file are two recordings."""

    name: str  # unique in the corpus
    person: str  # the same across visits
    source: Path  # the transcript or table
    media: Path | None  # None if it was not found
    utterances: tuple[Utterance, ...]
    aq: float | None = None
    aphasia_type: str | None = None
    age_years: float | None = None
    sex: str | None = None
    site: str | None = None
    visit: str | None = None
    date: datetime.date | None = None
    split: str | None = None
    languages: tuple[str, ...] = ()  # ISO 639-3
    media_name: str | None = None  # as `source` writes it
    recognizer: str | None = None  # that wrote the transcript; None if a person did
    has_given_utterances: bool = False  # whether that recognizer kept a person's boundaries

    @property
    def is_chat(self) -> bool:
        return self.source.suffix.lower() == CHAT_SUFFIX

    @property
    def is_bare(self) -> bool:
        """Whether it came without a transcript."""
        return self.source == self.media

    @property
    def is_control(self) -> bool:
        return match_key(self.aphasia_type or "") in ("control", "controls")


@dataclass(frozen=True, slots=True, kw_only=True)
class Corpus:
    recordings: tuple[Recording, ...]
    problems: tuple[Problem, ...]
    sources: tuple[Path, ...]  # every transcript and table that was read
