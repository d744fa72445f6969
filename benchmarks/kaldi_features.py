"""The hybrid recognizer's features by Kaldi's own programs: the peer of `speech_features`."""

import io
from collections.abc import Sequence
from pathlib import Path

import kaldiio
import numpy as np
from numpy.typing import NDArray

from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples
from aphasia_dist.posteriors.kaldi import run_kaldi

PROGRAMS = (
    "compute-mfcc-feats --dither=0 --use-energy=false --num-mel-bins=40 --num-ceps=40"
    " --low-freq=20 --high-freq=-400",
    "compute-and-process-kaldi-pitch-feats --delta-pitch-noise-stddev=0",
)


def write_waves(waves: Sequence[Samples], folder: Path) -> list[Samples]:
    """Kaldi reads 16 bits, so this returns the waves as it will see them."""
    coded = [np.rint(wave * 32768).clip(-32768, 32767).astype(np.int16) for wave in waves]
    entries = {str(index): (SAMPLE_RATE, each) for index, each in enumerate(coded)}
    with (folder / "waves").open("wb") as archive:
        kaldiio.save_ark(archive, entries)
    return [each.astype(np.float32) / 32768 for each in coded]


def kaldi_features(folder: Path) -> list[NDArray[np.float32]]:
    mfccs, pitches = (
        kaldiio.load_ark(
            io.BytesIO(
                run_kaldi(*each.split(), "--snip-edges=false", "ark:waves", "ark:-", folder=folder)
            )
        )
        for each in PROGRAMS
    )
    # The pitch tracker can give one frame more.
    return [
        np.hstack([mfcc, pitch[: len(mfcc)]])
        for (_, mfcc), (_, pitch) in zip(mfccs, pitches, strict=True)
    ]
