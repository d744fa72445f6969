"""Transcription as a job for the fan-out. The driver imports this without torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aphasia_dist.acoustic.checkpoint import Checkpoint
from aphasia_dist.corpus.clips import Finding, MediaWork
from aphasia_dist.settings.extract import NetworkSettings

# Raise it when the same settings come to give other words, so that none are reused.
METHOD_VERSION = 2


class Line(NamedTuple):
    """What was heard in one utterance."""

    id: str
    start: float
    end: float
    text: str  # lower-case words without punctuation
    busy_seconds: float  # one core's or one GPU's time in the recognizer


@dataclass(frozen=True)
class TranscriptionJob:
    """Each file's finding is a list of `Line`s."""

    checkpoint: Checkpoint
    language: str | None
    settings: NetworkSettings

    @property
    def identity(self) -> tuple[object, ...]:
        return METHOD_VERSION, self.checkpoint.digest, self.language, self.settings.precision

    def start(self, threads: int) -> Callable[[Sequence[MediaWork]], dict[str, Finding]]:
        from aphasia_dist.asr.transcription_worker import TranscriptionWorker

        return TranscriptionWorker(self, threads)
