"""Kernel ridge regression from summaries to the AQ, whose settings come from its own people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.severity.summary import SHIFTS, Summary

Values = NDArray[np.float64]

# What each part of a summary counts for in the distance between two recordings.
TIMING_ONLY = {"timing": 1.0}

SHARPNESSES = (0.1, 0.2, 0.4)
RIDGES = (0.003, 0.03, 0.3)
RANK_SHARES = (0.0, 0.5)
INTERCEPT_VARIANCE = 10.0
MAX_IGNORED = 200


@dataclass(frozen=True)
class Regression:
    centre: NDArray[np.float32]
    scale: NDArray[np.float32]
    ignored: NDArray[np.float32]  # (directions, values): where noise and microphones move a point
    points: NDArray[np.float32]  # (recordings, values): the training summaries, standardised
    weights: Values  # of each point
    targets: Values  # sorted: what is regressed, for each of `aqs`
    aqs: Values
    parts: list[str]
    sharpness: float
    usual_distance: float  # 95% of the recordings are this near to another person's

    def predict(self, summaries: Sequence[Summary]) -> tuple[Values, Values]:
        """Each AQ, which stays within the training range, and the speech's novelty.

        That is its squared distance to the nearest training recording, over the usual one.
        """
        points = (_stacked(summaries, self.parts) - self.centre) * self.scale
        points = _without(self.ignored, points)
        distances = _squared_distances(points, self.points)
        targets = _kernel(distances, self.sharpness) @ self.weights + self.targets.mean()
        novelty = distances.min(axis=1) / max(self.usual_distance, 1e-9)
        return np.interp(targets, self.targets, self.aqs), novelty


def fit_regression(
    summaries: Sequence[Summary],
    aqs: Values,
    people: Sequence[str],
    shares: Mapping[str, float],
    given_sharpness: float | None = None,
    given_ridge: float | None = None,
) -> tuple[Regression, Values]:
    """The regression, and each recording's AQ as predicted without any of its person's visits."""
    sizes = [len(summaries[0][part]) for part in shares]
    values = _stacked(summaries, list(shares))
    centre, spread = values.mean(axis=0), values.std(axis=0)
    importance = np.sqrt(np.repeat(np.divide(list(shares.values()), sizes), sizes))
    scale = (importance / np.where(spread > 1e-6, spread, np.inf)).astype(np.float32)
    ignored = _directions(_shifts(summaries, list(shares)) * scale)
    points = _without(ignored, (values - centre) * scale)
    size = np.float32(np.sqrt(np.mean(np.sum(points**2, axis=1))) or 1)
    points, scale = points / size, scale / size
    distances = _squared_distances(points, points)
    same_person = np.equal.outer(people, people)

    order = np.argsort(aqs)
    ranks = np.less.outer(aqs, aqs).mean(axis=0) + np.equal.outer(aqs, aqs).mean(axis=0) / 2
    candidates: list[tuple[Any, ...]] = []
    sharpnesses = [given_sharpness] if given_sharpness else SHARPNESSES
    for sharpness, ridge in product(sharpnesses, [given_ridge] if given_ridge else RIDGES):
        inverse = np.linalg.inv(_kernel(distances, sharpness) + ridge * np.eye(len(aqs)))
        # Leaving a person out has a closed form, in that person's block of the inverse.
        to_residuals = np.linalg.inv(inverse * same_person)
        for share in RANK_SHARES:
            # Ranks stretch the scale where people crowd together and small differences count.
            targets = (1 - share) * aqs + share * ranks * np.sqrt(12) * aqs.std()
            weights = inverse @ (targets - targets.mean())
            held_out = np.interp(targets - to_residuals @ weights, targets[order], aqs[order])
            error = np.mean((held_out - aqs) ** 2)
            candidates.append((error, sharpness, weights, targets[order], held_out))
    _, sharpness, weights, targets, held_out = min(candidates, key=lambda each: each[0])

    usual = float(np.quantile(np.where(same_person, np.inf, distances).min(axis=1), 0.95))
    regression = Regression(
        centre, scale, ignored, points, weights, targets, aqs[order], list(shares), sharpness, usual
    )
    return regression, held_out


def _stacked(summaries: Sequence[Summary], parts: Sequence[str]) -> NDArray[np.float32]:
    return np.stack([np.concatenate([each[part] for part in parts]) for each in summaries])


def _shifts(summaries: Sequence[Summary], parts: Sequence[str]) -> NDArray[np.float32]:
    """(copies, values), spread over the recordings. A part without shifts is taken not to move."""
    moving = [part + SHIFTS for part in parts if part + SHIFTS in summaries[0]]
    copies = [(each, i) for each in summaries for i in range(len(each[moving[0]]) if moving else 0)]
    rows = [
        np.concatenate([s[p + SHIFTS][i] if p + SHIFTS in s else 0 * s[p] for p in parts])
        for s, i in copies[:: len(copies) // MAX_IGNORED + 1]
    ]
    return np.array(rows, np.float32).reshape(-1, sum(len(summaries[0][p]) for p in parts))


def _directions(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """An orthonormal basis of the rows' span."""
    lengths, mixes = np.linalg.eigh(rows.astype(np.float64) @ rows.T)
    kept = lengths > 1e-6 * lengths.max(initial=0)
    return (mixes[:, kept] / np.sqrt(lengths[kept])).T.astype(np.float32) @ rows


def _without(directions: NDArray[np.float32], points: NDArray[np.float32]) -> NDArray[np.float32]:
    return points - points @ directions.T @ directions


def _squared_distances(first: NDArray[np.float32], second: NDArray[np.float32]) -> Values:
    a, b = first.astype(np.float64), second.astype(np.float64)
    return np.maximum((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T, 0)


def _kernel(distances: Values, sharpness: float) -> Values:
    return np.exp(-sharpness * distances) / (2 * sharpness) + INTERCEPT_VARIANCE
