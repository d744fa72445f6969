"""The part of a graph that a search has kept, frame by frame, and the backward pass over it."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.graph import EPSILON, Graph, Indices

Probabilities = NDArray[np.float64]
Posteriors = NDArray[np.float32]
Numbers = NDArray[np.uint32]

MAX_ACTIVE = 2000  # states in one frame; bounds the memory that a noisy stretch can take

# What is compiled keeps to loops: numba takes seconds over an array's assignment, division or
# partition, and a user's first run waits for it.
compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


class Trellis(NamedTuple):
    """A token is a state at a time. A link is an arc taken from one token to another."""

    states: Numbers
    alphas: Probabilities  # forward mass; only ratios within a frame matter
    links: Numbers  # (links, 3): source token, target token, arc
    first_token: NDArray[np.int64]  # after each number of frames
    first_link: NDArray[np.int64]  # a frame's epsilon links, then those to the next frame


@compiled
def with_room(array: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(array):
        return array
    grown = np.empty((needed * 3 // 2, *array.shape[1:]), array.dtype)
    source, target = array.reshape(-1), grown.reshape(-1)
    for index in range(len(source)):
        target[index] = source[index]
    return grown


def backward(
    graph: Graph, likelihoods: Probabilities, trellis: Trellis, columns: Indices
) -> tuple[Posteriors, Indices]:
    """The posteriors, and the best path, among the paths through the trellis."""
    masses, path = (
        np.zeros((len(likelihoods), columns.max() + 1)),
        np.empty(len(trellis.states), np.int32),
    )
    arcs = _backward(graph, likelihoods, trellis, columns, masses, path)
    return (masses / masses.sum(axis=1, keepdims=True)).astype(np.float32), path[:arcs].copy()


@compiled
def _backward(
    graph: Graph,
    likelihoods: Probabilities,
    trellis: Trellis,
    columns: Indices,
    masses: Probabilities,
    path: Indices,
) -> int:
    """Fills `masses` and `path`, and returns the path's length."""
    states, alphas, links, first_token, first_link = trellis
    frames = len(likelihoods)
    # For each token: the mass of all ways on to the end, that of the best way, and its first link.
    beta, best, best_link = (
        np.zeros(len(states)),
        np.zeros(len(states)),
        np.full(len(states), -1, np.int32),
    )
    for token in range(first_token[frames], len(states)):
        beta[token] = best[token] = graph.final[states[token]]
    beta_peak = best_peak = 1.0
    for frame in range(frames, -1, -1):
        # Masses are rescaled as they cross into an earlier frame, lest they underflow.
        beta_scale, best_scale = 1 / beta_peak, 1 / best_peak
        if frame < frames:
            beta_peak = best_peak = 1e-300
        for link in range(first_link[frame + 1] - 1, first_link[frame] - 1, -1):
            reached = links[link, 1]
            if beta[reached] > 0:
                source, arc = links[link, 0], links[link, 2]
                unit, weight = graph.unit[arc], graph.weight[arc]
                onward, best_onward = weight * beta[reached], weight * best[reached]
                if unit != EPSILON:
                    onward *= likelihoods[frame, unit] * beta_scale
                    best_onward *= likelihoods[frame, unit] * best_scale
                    masses[frame, columns[unit]] += alphas[source] * onward
                beta[source] += onward
                if best_onward > best[source]:
                    best[source], best_link[source] = best_onward, link
                beta_peak, best_peak = max(beta_peak, onward), max(best_peak, best_onward)

    arcs, link = 0, best_link[1]
    while link >= 0:
        path[arcs] = links[link, 2]
        arcs, link = arcs + 1, best_link[links[link, 1]]
    return arcs
