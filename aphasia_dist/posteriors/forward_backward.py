"""Strong posteriors by a pruned forward-backward pass over the graph, with no lattice."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.graph import EPSILON, Graph, Indices

Probabilities = NDArray[np.float64]
Posteriors = NDArray[np.float32]
Numbers = NDArray[np.uint32]

MAX_ACTIVE = 2000  # states in one frame; bounds the memory that a noisy stretch can take
BEAM_WIDENINGS = (1, 2, 4, 8)

compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


@dataclass(frozen=True)
class Search:
    posteriors: Posteriors  # (frames, units)
    best_arcs: Indices  # the arcs of the likeliest path, epsilon arcs included


def forward_backward(
    graph: Graph,
    log_posteriors: Posteriors,
    acoustic_scale: float,
    beam: float,
    columns: Indices | None = None,
) -> Search | None:
    """Sum over the paths within `beam` (in nats), widened if need be. None if no path ends.

    `columns` says where each of the graph's units counts in the result, if not by itself.
    """
    if columns is None:
        columns = np.arange(log_posteriors.shape[1], dtype=np.int32)
    scores = acoustic_scale * log_posteriors.astype(np.float64)
    likelihoods = np.exp(scores - scores.max(axis=1, keepdims=True))
    for widening in BEAM_WIDENINGS:
        trellis = _forward(graph, likelihoods, np.exp(-beam * widening))
        if graph.final[trellis.states[trellis.first_token[-2] :]].any():
            return Search(*_backward(graph, likelihoods, trellis, columns))
    return None


class _Trellis(NamedTuple):
    """A token is a state at a time. A link is an arc taken from one token to another."""

    states: Numbers
    alphas: Probabilities  # forward mass; only ratios within a frame matter
    links: Numbers  # (links, 3): source token, target token, arc
    first_token: NDArray[np.int64]  # after each number of frames
    first_link: NDArray[np.int64]  # a frame's epsilon links, then those to the next frame


@compiled
def _with_room(array: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(array):
        return array
    grown = np.empty((needed * 3 // 2, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


@compiled
def _two_loudest(emission: Probabilities) -> tuple[np.uint64, float, float]:
    """The loudest unit's bit, as in `Graph.units_ahead`, its likelihood, and the runner-up's."""
    top, second = emission.argmax(), 0.0
    for unit in range(len(emission)):
        second = max(second, emission[unit] * (unit != top))
    return np.uint64(1) << np.uint64(top % 64), emission[top], second


@compiled
def _forward(graph: Graph, likelihoods: Probabilities, floor: float) -> _Trellis:
    # Unsigned numbers spare numba its check for negative indices.
    first_arc, first_epsilon = graph.first_arc.view(np.uint32), graph.first_epsilon.view(np.uint32)
    target, unit, weight = graph.target.view(np.uint32), graph.unit.view(np.uint32), graph.weight
    frames = len(likelihoods)
    newest_token = np.zeros(len(graph.final), np.uint32)
    states, alphas = np.empty(2**15, np.uint32), np.empty(2**15)
    states[:2], alphas[:2] = 0, 1.0
    links, chosen = np.empty((2**15, 3), np.uint32), np.empty(2**10, np.uint32)
    first_token, first_link = np.zeros(frames + 2, np.int64), np.zeros(frames + 2, np.int64)
    tokens, linked, peak = 2, 0, 1.0  # token 0 stands for none; token 1 is the start
    first_token[0] = newest_token[0] = 1
    for frame in range(frames + 1):
        start, cutoff = first_token[frame], peak * floor
        if tokens - start > MAX_ACTIVE:
            cutoff = max(
                cutoff, np.partition(alphas[start:tokens], tokens - start - MAX_ACTIVE)[-MAX_ACTIVE]
            )
        emission = likelihoods[min(frame, frames - 1)] / peak
        loudest_bit, loudest, second = _two_loudest(emission)
        # Epsilon arcs level by level, within the frame; then the arcs that take the next one.
        for level in range(graph.levels + 1):
            emits, stop = level == graph.levels, tokens
            if emits:
                first_token[frame + 1] = stop
                if frame == frames:
                    break
            firsts, stops = (first_arc, first_epsilon) if emits else (first_epsilon, first_arc[1:])
            count, room, leader = 0, 0, start
            chosen = _with_room(chosen, stop - start)
            for token in range(start, stop):
                chosen[count] = token
                count += (alphas[token] >= cutoff) & (emits or graph.level[states[token]] == level)
                leader = token if alphas[token] > alphas[leader] else leader
            for token in chosen[:count]:
                room += stops[states[token]] - firsts[states[token]]
            states, alphas = _with_room(states, tokens + room), _with_room(alphas, tokens + room)
            links = _with_room(links, linked + room)

            fresh = start  # tokens from here on belong to the frame being reached
            if emits:  # where the best token leads tells at once which flows are hopeless
                fresh, peak = stop, 1e-300
                for arc in range(firsts[states[leader]], stops[states[leader]]):
                    peak = max(peak, alphas[leader] * weight[arc] * emission[unit[arc]])
            for token in chosen[:count]:
                alpha, least = alphas[token], floor * peak if emits else 0.0
                for arc in range(firsts[states[token]], stops[states[token]]):
                    flow = alpha * weight[arc]
                    if emits:
                        ceiling = loudest if graph.units_ahead[arc] & loudest_bit else second
                        if flow * ceiling <= least:  # and so for the later, lighter arcs
                            break
                        flow *= emission[unit[arc]]
                    if flow > least:
                        reached = newest_token[target[arc]]
                        if reached < fresh:
                            reached = newest_token[target[arc]] = np.uint32(tokens)
                            states[reached], alphas[reached] = target[arc], 0.0
                            tokens += 1
                        alphas[reached] += flow
                        peak = max(peak, alphas[reached])
                        links[linked, 0], links[linked, 1], links[linked, 2] = token, reached, arc
                        linked += 1
        first_link[frame + 1] = linked
    return _Trellis(states[:tokens], alphas[:tokens], links[:linked], first_token, first_link)


@compiled
def _backward(
    graph: Graph, likelihoods: Probabilities, trellis: _Trellis, columns: Indices
) -> tuple[Posteriors, Indices]:
    """The posteriors, and the best path, among the paths through the trellis."""
    states, alphas, links, first_token, first_link = trellis
    frames = len(likelihoods)
    posteriors = np.zeros((frames + 1, columns.max() + 1))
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
                    posteriors[frame, columns[unit]] += alphas[source] * onward
                beta[source] += onward
                if best_onward > best[source]:
                    best[source], best_link[source] = best_onward, link
                beta_peak, best_peak = max(beta_peak, onward), max(best_peak, best_onward)

    path = []
    link = best_link[1]
    while link >= 0:
        path.append(links[link, 2])
        link = best_link[links[link, 1]]
    posteriors = posteriors[:frames] / posteriors[:frames].sum(axis=1).reshape(frames, 1)
    return posteriors.astype(np.float32), np.array(path, np.int32)
