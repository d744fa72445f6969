"""The decoding graph that both engines search."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

EPSILON = -1  # as a unit: an arc that takes no frame
NO_WORD = -1

Indices = NDArray[np.int32]
Numbers = NDArray[np.int64]


class Graph(NamedTuple):
    """A weighted acceptor of one unit a frame, starting in state 0. Weights are probabilities.

    State `s` has its emitting arcs from `first_arc[s]` and its epsilon arcs from
    `first_epsilon[s]`, up to `first_arc[s + 1]`. Each kind is sorted heaviest first.
    """

    first_arc: Indices
    first_epsilon: Indices
    target: Indices
    unit: Indices
    word: Indices
    weight: NDArray[np.float32]
    units_ahead: NDArray[np.uint64]  # a bit for the unit of this arc and of its state's later ones
    final: NDArray[np.float32]
    level: Indices  # the longest chain of epsilon arcs into each state
    levels: int

    @classmethod
    def from_arcs(
        cls,
        source: ArrayLike,
        target: ArrayLike,
        unit: ArrayLike,
        word: ArrayLike,
        weight: ArrayLike,
        final: ArrayLike,
    ) -> Self:
        finals = np.asarray(final, np.float32)
        order = np.lexsort((-np.asarray(weight), np.asarray(unit) == EPSILON, np.asarray(source)))
        sources, targets, units, words = (
            np.asarray(column, np.int32)[order] for column in (source, target, unit, word)
        )
        silent = units == EPSILON
        first_arc = np.searchsorted(sources, np.arange(len(finals) + 1)).astype(np.int32)
        first_epsilon = first_arc[1:] - np.bincount(sources[silent], minlength=len(finals))

        level = np.zeros(len(finals), np.int32)
        while np.any(level[targets[silent]] <= level[sources[silent]]):
            np.maximum.at(level, targets[silent], level[sources[silent]] + 1)
            if level.max() > silent.sum():
                raise ValueError("the graph has a cycle of epsilon arcs")
        return cls(
            first_arc=first_arc,
            first_epsilon=first_epsilon.astype(np.int32),
            target=targets,
            unit=units,
            word=words,
            weight=np.asarray(weight, np.float32)[order],
            units_ahead=_units_ahead(sources, units),
            final=finals,
            level=level,
            levels=int(level.max()),
        )

    def sources(self) -> Indices:
        return np.repeat(np.arange(len(self.final), dtype=np.int32), np.diff(self.first_arc))

    def scaled(self, lm_scale: float) -> Self:
        final = np.where(self.final > 0, self.final**lm_scale, 0).astype(np.float32)
        return self._replace(weight=self.weight**lm_scale, final=final)


def spans(starts: NDArray[np.integer], stops: NDArray[np.integer]) -> tuple[Numbers, Numbers]:
    """For every number of each range: the position of its range, and the number."""
    counts = stops - starts
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (stops - np.cumsum(counts))[owner]


def _units_ahead(sources: Indices, units: Indices) -> NDArray[np.uint64]:
    """Units 64 apart share a bit, which only costs the search some time."""
    bits, reach = np.uint64(1) << (units % 64).astype(np.uint64), 1
    while (same_state := sources[reach:] == sources[:-reach]).any():
        bits[:-reach] |= bits[reach:] * same_state
        reach *= 2
    return bits
