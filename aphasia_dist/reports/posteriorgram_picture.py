"""A few seconds of weak and strong posteriors, as the cells that `pictures.html` draws."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.posteriorgrams import Posteriorgrams
from aphasia_dist.pronouncing.pronouncer import SILENCE

SECONDS = 3.0  # as in figure 2 of Qin et al.
MAX_UNITS = 40
FAINTEST = 0.03

Cells = list[tuple[int, int, float]]  # frame, row, value


@dataclass(frozen=True)
class Picture:
    rows: list[str]
    frames: int
    frames_per_second: float
    start_seconds: float
    panels: dict[str, Cells]
    words: list[tuple[float, str]]  # each at its middle frame


def picture(
    grams: Posteriorgrams, units: Sequence[str], pause_units: Sequence[int], middle_frame: int
) -> Picture:
    frames = min(round(SECONDS / grams.frame_seconds), len(grams.weak))
    first = min(max(middle_frame - frames // 2, 0), len(grams.weak) - frames)
    weak, strong = (
        side[first : first + frames].astype(float) for side in (grams.weak, grams.strong)
    )
    peaks = np.maximum(weak, strong).max(axis=0)
    active = [unit for unit in np.argsort(-peaks)[:MAX_UNITS].tolist() if peaks[unit] >= FAINTEST]
    shown = sorted(active, key=lambda unit: (unit in pause_units, units[unit]))
    names = dict(zip(pause_units, ("blank", "space"), strict=False))
    names |= {unit: "silence" for unit in pause_units if units[unit] == SILENCE}
    sides = {"Weak": weak, "Strong": strong, "Weak minus strong": weak - strong}
    middles = [((start + stop) / 2 - first, word) for word, start, stop in grams.words]
    return Picture(
        rows=[names.get(unit, units[unit]) for unit in shown],
        frames=frames,
        frames_per_second=1 / grams.frame_seconds,
        start_seconds=first * grams.frame_seconds,
        panels={title: _cells(values[:, shown]) for title, values in sides.items()},
        words=[(middle, word) for middle, word in middles if 0 <= middle < frames],
    )


def _cells(values: NDArray[np.float64]) -> Cells:
    visible = np.argwhere(np.abs(values) >= FAINTEST).tolist()
    return [(frame, row, round(float(values[frame, row]), 2)) for frame, row in visible]
