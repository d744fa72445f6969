"""One task of separation: some media files in, each one's voices out."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import batched
from pathlib import Path

import numpy as np

from aphasia_dist.acoustic.batching import CorePool
from aphasia_dist.corpus.audio import SAMPLE_RATE, MediaError, Samples, read_audio
from aphasia_dist.corpus.clips import Finding, MediaWork
from aphasia_dist.corpus.voice_activity import FRAME_SECONDS, voice_activity
from aphasia_dist.diarization.assignment import assign, cepstra
from aphasia_dist.diarization.encoder import Rows, VoiceEncoder, mel_power
from aphasia_dist.diarization.grouping import group, sums_by_label
from aphasia_dist.diarization.job import Separation, SeparationJob
from aphasia_dist.diarization.phrases import Frames, phrases_of, probes_of
from aphasia_dist.diarization.turns import spans_by_voice
from aphasia_dist.diarization.weights import WIDTH

FRAME_SAMPLES = round(FRAME_SECONDS * SAMPLE_RATE)
BATCH_STRETCHES = 16


class SeparationWorker:
    """Runs on the processor, on which its small network takes little of a recognizer's time."""

    def __init__(self, job: SeparationJob, threads: int) -> None:
        self.voices, self.encoder, self.pool = (
            job.voices,
            VoiceEncoder(job.weights),
            CorePool(threads),
        )

    def __call__(self, task: Sequence[MediaWork]) -> dict[str, Finding]:
        found = {work.key: self.of_media(work.path) for work in task}
        return {key: Finding(each and asdict(each), []) for key, each in found.items()}

    def of_media(self, path: Path) -> Separation | None:
        try:
            return self.separate(read_audio(path).samples)
        except MediaError:  # the recognizer meets it next, and reports it
            return None

    def separate(self, samples: Samples) -> Separation:
        activity = voice_activity(samples, SAMPLE_RATE)
        phrases = phrases_of(activity)
        powers = self.pool.submit(lambda: [_power(samples, each) for each in phrases]).result()
        probes = probes_of(phrases)
        vectors = self._encode([np.concatenate([powers[n] for n in each]) for each in probes])
        grouping = group(vectors, self.voices)
        frames = np.concatenate([np.empty(0, np.int64), *phrases])
        labels = np.zeros_like(frames)
        if grouping.labels.any():
            known = {each[0]: v for each, v in zip(probes, vectors, strict=True) if len(each) == 1}
            short = [number for number in range(len(phrases)) if number not in known]
            known |= zip(short, self._encode([powers[each] for each in short]), strict=True)
            by_phrase = np.array([known[number] for number in range(len(phrases))])
            rows = np.concatenate([cepstra(each.mean(1)) for each in powers])
            centres = sums_by_label(vectors, grouping.labels)
            labels = assign(phrases, by_phrase, centres, rows, activity.levels)
        spans = spans_by_voice(activity, frames, labels)
        return Separation(spans, activity.seconds, grouping.is_close)

    def _encode(self, powers: Sequence[Rows]) -> Rows:
        by_length = sorted(range(len(powers)), key=lambda number: len(powers[number]))
        batches = batched((powers[each] for each in by_length), BATCH_STRETCHES, strict=False)
        vectors = np.concatenate([np.empty((0, WIDTH)), *self.pool.map(self.encoder, batches)])
        return vectors[np.argsort(by_length)].astype(np.float32)


def _power(samples: Samples, frames: Frames) -> Rows:
    """(frames, steps of 10 ms, bands)"""
    power = mel_power(samples[frames[0] * FRAME_SAMPLES : (frames[-1] + 1) * FRAME_SAMPLES])
    return power.reshape(frames[-1] + 1 - frames[0], -1, power.shape[1])[frames - frames[0]]
