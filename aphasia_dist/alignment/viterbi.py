"""The best path through a chain, in time and memory linear in the recording's length.

The search keeps to a band around a rough course. It stores its scores once a block, and works a
block out again when the path is traced back through it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.alignment.anchors import rough_course
from aphasia_dist.alignment.chain import Chain
from aphasia_dist.alignment.evidence import Evidence, Floats, Indices
from aphasia_dist.posteriors.trellis import compiled

Scores = NDArray[np.float64]
Moves = NDArray[np.uint8]

BAND_UNITS = 1_500  # in letters, some two minutes of fluent speech
BLOCK_FRAMES = 1_000
SKIP_UTTERANCE, SKIP_UNIT = 3.0, 0.2  # nats for leaving out what the recording lacks
SKIPPED = -1
STAY, PASS, SKIP = range(3)


class _Block(NamedTuple):
    first: int  # frames
    stop: int
    low: int  # utterances
    high: int


def unit_frames(chain: Chain, evidence: Evidence, first: int, stop: int) -> Indices:
    """The frame of each unit, from `first` and before `stop`, or SKIPPED with its utterance."""
    frames = np.full(len(chain.units), SKIPPED)
    if stop <= first or not len(frames):
        return frames
    skips = SKIP_UTTERANCE + SKIP_UNIT * np.diff(chain.borders)

    def advance(block: _Block, scores: Scores) -> Moves:
        borders = chain.borders[block.low : block.high + 1]
        low, high = borders[0], borders[-1]
        band = chain.units[low:high], chain.places[low : high + 1], borders - low
        passing, staying = evidence.scores(block.first, block.stop)
        return _advance(scores, passing, staying, *band, skips[block.low : block.high])

    scores = np.full(len(chain.places), -np.inf)
    scores[0] = 0
    blocks, saved = _blocks(chain, evidence, first, stop), []
    for block in blocks:
        in_band = scores[chain.borders[block.low] : chain.borders[block.high] + 1]
        saved.append(in_band.copy())
        moves = advance(block, in_band)
    state = len(chain.units)
    for block, in_band in zip(reversed(blocks), reversed(saved), strict=True):
        if block is not blocks[-1]:
            moves = advance(block, in_band)
        low = chain.borders[block.low]
        state = low + _trace(moves, chain.borders - low, state - low, block.first, frames[low:])
    return frames


def _blocks(chain: Chain, evidence: Evidence, first: int, stop: int) -> list[_Block]:
    """Each band ends between utterances and overlaps the next, so some path always survives."""
    edges = np.append(np.arange(first, stop, BLOCK_FRAMES), stop)
    heard = np.searchsorted(evidence.spikes, edges)
    course = rough_course(evidence.spike_units[heard[0] : heard[-1]], chain.units)
    # Also wide in time, since the course leaps where the recording lacks part of the text.
    earlier = course.take(heard[:-1] - heard[0] - BAND_UNITS, mode="clip")
    later = course.take(heard[1:] - heard[0] + BAND_UNITS, mode="clip")
    lows = (np.searchsorted(chain.borders, earlier - BAND_UNITS) - 1).clip(0)
    highs = np.searchsorted(chain.borders[:-1], later + BAND_UNITS)
    lows[0] = 0
    return [_Block(*map(int, each)) for each in zip(edges, edges[1:], lows, highs, strict=False)]


@compiled
def _advance(
    scores: Scores,
    passing: Floats,
    staying: Floats,
    units: Indices,
    places: Indices,
    borders: Indices,
    skips: Scores,
) -> Moves:
    """Move `scores` through a block. Returns how each state was reached, (frames, states)."""
    moves = np.empty((len(passing), len(scores)), np.uint8)
    for frame in range(len(passing)):
        passes, stays, moved = passing[frame], staying[frame], moves[frame]
        before = -np.inf
        for state in range(len(scores)):
            stayed = scores[state] + stays[np.uint64(places[state])]
            passed = before
            if state < len(units):
                before = scores[state] + passes[np.uint64(units[state])]
            scores[state] = max(stayed, passed)
            moved[state] = PASS if passed > stayed else STAY
        for utterance in range(len(skips)):
            skipped, end = scores[borders[utterance]] - skips[utterance], borders[utterance + 1]
            if skipped > scores[end]:
                scores[end], moved[end] = skipped, SKIP
    return moves


@compiled
def _trace(moves: Moves, borders: Indices, state: int, first: int, frames: Indices) -> int:
    """Fill in `frames` from the block's end back, and return the state at its start."""
    for frame in range(len(moves) - 1, -1, -1):
        while moves[frame, state] == SKIP:
            state = borders[np.searchsorted(borders, state) - 1]
        if moves[frame, state] == PASS:
            state -= 1
            frames[state] = first + frame
    return state
