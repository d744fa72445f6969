"""The speech that a recognizer learns from and is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from aphasia_dist.asr.audio_cache import Span
from aphasia_dist.asr.examples import Example
from aphasia_dist.corpus.audio import SAMPLE_RATE

SCORED_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Saying:
    """An utterance whose every token has a pronunciation."""

    span: Span
    tokens: tuple[str, ...]
    person: str
    place: tuple[str, int]  # its file and line

    @property
    def seconds(self) -> float:
        return self.span.samples / SAMPLE_RATE


@dataclass(frozen=True)
class Speech:
    """`training` has an entry for each corpus. The others are people of the first."""

    training: Sequence[Sequence[Saying]]
    validation: Sequence[Saying]
    test: Sequence[Saying]

    @property
    def scored(self) -> Sequence[Saying]:
        """What the error rates are of. Validation people stand in if there are no test people."""
        return thinned(self.test or self.validation, SCORED_SECONDS)


def seconds_of(sayings: Sequence[Saying | Example]) -> float:
    return sum(each.seconds for each in sayings)


def thinned[Said: (Saying, Example)](sayings: Sequence[Said], seconds: float) -> Sequence[Said]:
    """About so much of the speech at most, taken at even steps."""
    return sayings[:: max(ceil(seconds_of(sayings) / seconds), 1)]
