"""Alignment as a job for the fan-out. The driver imports this without torch."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from aphasia_dist.acoustic.checkpoint import Checkpoint
from aphasia_dist.acoustic.units import Units
from aphasia_dist.alignment.aligner import align_script
from aphasia_dist.alignment.evidence import Evidence
from aphasia_dist.alignment.script import Line
from aphasia_dist.alignment.sounds import SOUNDS_FORMAT, Sounds
from aphasia_dist.corpus.audio import MediaError, read_audio
from aphasia_dist.corpus.clips import Clip, Finding, MediaWork, Remark, as_decoded
from aphasia_dist.digests import digest_of
from aphasia_dist.settings.align import AlignSettings

if TYPE_CHECKING:
    from aphasia_dist.alignment.hearing import Listener

# Raise it when the same sounds and script come to give other times, so that none is reused.
METHOD_VERSION = 1


@dataclass(frozen=True)
class ScriptWork(MediaWork):
    script: Sequence[Line]
    sounds: Path  # where they are kept


@dataclass(frozen=True)
class AlignmentJob:
    checkpoint: Checkpoint
    pause_units: tuple[int, ...]
    settings: AlignSettings

    @classmethod
    def of(cls, checkpoint: Checkpoint, units: Units, settings: AlignSettings) -> AlignmentJob:
        return cls(checkpoint, units.pauses, settings)

    @property
    def sounds_folder(self) -> Path:
        return self.settings.out / ".sounds"

    def work(self, media: Path, media_digest: str, script: Sequence[Line]) -> ScriptWork:
        heard = digest_of(
            SOUNDS_FORMAT, self.checkpoint.digest, self.settings.precision, as_decoded(media_digest)
        )
        key = digest_of(METHOD_VERSION, heard, self.settings.keep_doubtful, list(map(vars, script)))
        whole = Clip(key, 0.0, None)
        return ScriptWork(key, media, [whole], script, self.sounds_folder / f"{heard}.npz")

    def start(self, threads: int) -> Callable[[Sequence[MediaWork]], dict[str, Finding]]:
        return _Worker(self, threads)


class _Worker:
    def __init__(self, job: AlignmentJob, threads: int) -> None:
        self.job, self.threads, self.lock = job, threads, Lock()
        self.listener: Listener | None = None

    def __call__(self, task: Sequence[MediaWork]) -> dict[str, Finding]:
        return {work.key: self._align(work) for work in task if isinstance(work, ScriptWork)}

    def _align(self, work: ScriptWork) -> Finding:
        if not (sounds := Sounds.load(work.sounds)):
            try:
                sounds = self._listener()(read_audio(work.path))
            except MediaError as error:
                return Finding(None, [Remark(None, f"{error}; its transcript gets no times")])
            sounds.save(work.sounds)
        evidence = Evidence(sounds, self.job.pause_units)
        timings = align_script(work.script, evidence, self.job.settings.keep_doubtful)
        remarks = [Remark(None, sounds.damage)] if sounds.damage else []
        return Finding([dataclasses.astuple(each) for each in timings], remarks)

    def _listener(self) -> Listener:
        """Loaded only when some recording has not been heard before."""
        from aphasia_dist.alignment.hearing import Listener

        job = self.job
        with self.lock:
            self.listener = self.listener or Listener(
                job.checkpoint, job.settings.device, job.settings.precision, self.threads
            )
            return self.listener
