"""A corpus's features, in parts that workers take one at a time."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from pathlib import Path

import kaldiio
import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.hybrid.features import FRAME_SAMPLES
from aphasia_dist.acoustic.hybrid.front_end import centred, levelled_features
from aphasia_dist.asr.audio_cache import AudioCache
from aphasia_dist.digests import digest_of
from aphasia_dist.phones.speech import Saying, seconds_of
from aphasia_dist.phones.steps import Spread, Step, npy_bytes
from aphasia_dist.posteriors.kaldi import run_kaldi

FOLDER, FEATURE_FORMAT = "features", 1
PART_SECONDS, MAX_PARTS = 600, 256  # each part costs a file of statistics in every iteration
GMM_CEPSTRA = 13
GMM_FEATURES = 3 * GMM_CEPSTRA  # with deltas and their deltas


@dataclass(frozen=True)
class Part:
    """Kaldi knows an utterance only by its number in its part."""

    sayings: Sequence[Saying]
    path: Path  # (frames, 43) in float16, one utterance after another

    @property
    def key(self) -> str:
        return self.path.stem

    @property
    def seconds(self) -> float:
        return seconds_of(self.sayings)

    @property
    def gmm_features(self) -> Path:
        return self.path.with_suffix(".ark")

    @property
    def first_frames(self) -> NDArray[np.int64]:
        """Of each utterance, and then the count of all."""
        samples = np.array([0, *(each.span.samples for each in self.sayings)])
        return np.cumsum((samples + FRAME_SAMPLES // 2) // FRAME_SAMPLES)

    def features(self) -> list[NDArray[np.float16]]:
        mapped = np.load(self.path, mmap_mode="r")
        return [mapped[first:stop] for first, stop in pairwise(self.first_frames)]


def in_parts(sayings: Sequence[Saying], work: Path) -> list[Part]:
    """Dealt like cards, so that each part is a sample of all the people."""
    count = min(ceil(seconds_of(sayings) / PART_SECONDS), MAX_PARTS, len(sayings))
    hands = [sayings[index::count] for index in range(count)]
    keys = [digest_of(FEATURE_FORMAT, [each.span[:3] for each in hand]) for hand in hands]
    return [Part(hand, work / FOLDER / f"{key}.npy") for hand, key in zip(hands, keys, strict=True)]


def compute_features(parts: Sequence[Part], cache: AudioCache, spread: Spread) -> None:
    spread([_NetworkFeatures(part.path, part.seconds, part, cache) for part in parts])
    spread([_GmmFeatures(part.gmm_features, part.seconds, part) for part in parts])


@dataclass(frozen=True)
class _NetworkFeatures(Step):
    output: Path
    seconds: float
    part: Part
    cache: AudioCache

    def content(self) -> bytes:
        features = [levelled_features(self.cache.read(each.span)) for each in self.part.sayings]
        return npy_bytes(np.concatenate(features).astype(np.float16))


@dataclass(frozen=True)
class _GmmFeatures(Step):
    output: Path
    seconds: float
    part: Part

    def content(self) -> bytes:
        cepstra = (centred(each[:, :GMM_CEPSTRA]) for each in self.part.features())
        kaldiio.save_ark(archive := io.BytesIO(), {str(i): each for i, each in enumerate(cepstra)})
        folder, stdin = self.output.parent, archive.getvalue()
        return run_kaldi("add-deltas", "ark:-", "ark:-", folder=folder, stdin=stdin)
