"""Separating voices as a job for the fan-out. The driver imports this without torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from aphasia_dist.corpus.clips import Finding, MediaWork
from aphasia_dist.diarization.weights import CHECKPOINT_SHA256, encoder_weights
from aphasia_dist.settings.voices import VoiceSettings

# Raise it when the same recording comes to be divided otherwise, so that no division is reused.
METHOD_VERSION = 1


class Span(NamedTuple):
    """One voice's stretch of a recording, like an utterance. Its ends have a margin."""

    start: float
    end: float
    voice: int  # from 1, in the order in which they first speak
    speech_seconds: float
    pause_seconds: float  # the voice's own, within the span and just before it


@dataclass(frozen=True)
class Separation:
    spans: Sequence[Span]
    seconds: float  # of the recording
    is_close: bool  # whether one voice more or fewer was nearly as likely

    @property
    def voices(self) -> int:
        return max((span.voice for span in self.spans), default=0)

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Separation:
        return cls(list(map(Span._make, value["spans"])), value["seconds"], value["is_close"])


@dataclass(frozen=True)
class SeparationJob:
    """Each file's finding is a `Separation`, as JSON."""

    weights: bytes  # a cluster's nodes need not share the cache
    voices: int | None  # None: as many as are found

    @classmethod
    def of(cls, settings: VoiceSettings) -> SeparationJob:
        return cls(encoder_weights(settings.voice_model).read_bytes(), settings.voices)

    @property
    def identity(self) -> tuple[object, ...]:
        return METHOD_VERSION, CHECKPOINT_SHA256, self.voices

    def start(self, threads: int) -> Callable[[Sequence[MediaWork]], dict[str, Finding]]:
        from aphasia_dist.diarization.worker import SeparationWorker

        return SeparationWorker(self, threads)
