"""The strong posteriors alone: our search beside Kaldi's decoder and `lattice-to-post`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from ratios import timed

from aphasia_dist.posteriors.kaldi import KaldiLattices
from aphasia_dist.posteriors.recognizer import Recognizer
from aphasia_dist.posteriors.trellis import Posteriors

MAX_STRONG_VARIATION = 0.002
MAX_FRAMES = 30_000


def variation(pairs: Iterable[tuple[Any, Any]]) -> float:
    """Mean total variation over all frames."""
    return float(np.concatenate([np.abs(np.float32(a) - b).sum(1) / 2 for a, b in pairs]).mean())


def strong_stage(
    scores: list[Posteriors], frame_seconds: float, recognizer: Recognizer, kaldi: KaldiLattices
) -> tuple[float, float]:
    """The ratio on one core, and the variation.

    Only Kaldi's programs are timed, at the narrowest beam that keeps them within the variation.
    """
    searcher, scale, beam = (
        recognizer.language.searcher(),
        recognizer.acoustic_scale,
        recognizer.beam,
    )
    scores = scores[: np.searchsorted(np.cumsum(list(map(len, scores))), MAX_FRAMES) + 1]

    def search() -> list[Any]:
        return [searcher(each, scale, beam) for each in scores]

    searches = search()
    for kaldi_beam in range(8, 21):
        lattices = kaldi.parse(kaldi.decode(dict(enumerate(scores)), kaldi_beam))
        found = variation((searches[index].posteriors, each) for index, each in lattices.items())
        if found <= MAX_STRONG_VARIATION:
            break
    ours = theirs = np.inf
    for _ in range(3):
        ours = min(ours, timed(search)[0])
        theirs = min(theirs, timed(lambda: kaldi.decode(dict(enumerate(scores)), kaldi_beam))[0])
    seconds = sum(map(len, scores)) * frame_seconds
    for name, taken in ((f"Kaldi at beam {kaldi_beam}", theirs), (f"ours at beam {beam:g}", ours)):
        print(f"  {name}: {taken:.2f} s, {seconds / taken:,.0f}x real time")
    return theirs / ours, found
