"""A recognizer's network, run once: the scores that a search reads, kept by media file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.checkpoint import Checkpoint
from aphasia_dist.corpus.clips import Finding, MediaWork, Remark, participant_clips, waves_of
from aphasia_dist.corpus.pieces import pieces
from aphasia_dist.corpus.records import Recording
from aphasia_dist.files import atomic_path
from aphasia_dist.problems import Problem
from aphasia_dist.settings.extract import NetworkSettings
from aphasia_dist.workflows.media_work import MediaPlan, find_once, keyed_by

SCORES_FORMAT = 1


class Piece(NamedTuple):
    """A stretch that is searched by itself. Shards would not do: they round small scores to 0."""

    path: Path
    offset: int  # in bytes
    frames: int
    units: int

    def read(self) -> NDArray[np.float32]:
        values = np.fromfile(self.path, "<f4", self.frames * self.units, offset=self.offset)
        return values.reshape(self.frames, self.units)


def network_scores(
    checkpoint: Checkpoint,
    recordings: Sequence[Recording],
    settings: NetworkSettings,
    folder: Path,
    problems: list[Problem],
) -> tuple[dict[str, list[Piece]], MediaPlan]:
    """By utterance. `folder` keeps them, and is for these recordings alone."""
    job = _ScoresJob(checkpoint, settings, folder.absolute())
    key_of = keyed_by(SCORES_FORMAT, checkpoint.digest, settings.precision)
    plan = MediaPlan.of(participant_clips(recordings, problems), key_of, folder, problems)
    for key in (key for key in plan.works if not job.path(key).exists()):
        job.path(key).with_suffix(".json").unlink(missing_ok=True)
    found = find_once(job, plan, folder, settings, recordings, problems)
    return {
        id: [Piece(job.path(key), *place) for place in places]
        for key, utterances in found.items()
        for id, places in utterances.items()
    }, plan


@dataclass(frozen=True)
class _ScoresJob:
    checkpoint: Checkpoint
    settings: NetworkSettings
    folder: Path

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.float32"

    def start(self, threads: int) -> Callable[[Sequence[MediaWork]], dict[str, Finding]]:
        from aphasia_dist.acoustic.batching import CorePool
        from aphasia_dist.acoustic.loading import load_model

        pool, where = CorePool(threads), (self.settings.device, self.settings.precision)
        model = pool.submit(load_model, self.checkpoint, *where).result()

        def store(work: MediaWork) -> Finding:
            remarks, places = list[Remark](), dict[str, list[tuple[int, ...]]]()
            waves = waves_of(work, remarks)
            cut = ((c.id, each) for c, wave in waves for each in pieces(wave, model.frame_samples))
            with atomic_path(self.path(work.key)) as partial, partial.open("wb") as file:
                for id, frames in pool.in_batches(model, cut):
                    scores = frames.searched().astype("<f4")
                    places.setdefault(id, []).append((file.tell(), *scores.shape))
                    file.write(scores.tobytes())
            return Finding(places, remarks)

        return lambda task: {work.key: store(work) for work in task}
