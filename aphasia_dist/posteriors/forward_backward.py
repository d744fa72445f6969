"""Strong posteriors by a pruned forward-backward pass over the graph."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aphasia_dist.posteriors.graph import Graph, Indices
from aphasia_dist.posteriors.lattice import lattice_trellis
from aphasia_dist.posteriors.trellis import (
    MAX_ACTIVE,
    Numbers,
    Posteriors,
    Probabilities,
    Trellis,
    backward,
    compiled,
    with_room,
)

BEAM_WIDENINGS = (1, 2, 4, 8)


@dataclass(frozen=True)
class Search:
    posteriors: Posteriors  # (frames, units)
    best_arcs: Indices  # the arcs of the likeliest path, epsilon arcs included


def forward_backward(
    graph: Graph, log_posteriors: Posteriors, acoustic_scale: float, beam: float
) -> Search | None:
    """Sum over the paths within `beam` (in nats), widened if need be. None if no path ends."""
    scores = acoustic_scale * log_posteriors.astype(np.float64)
    likelihoods = np.exp(scores - scores.max(axis=1, keepdims=True))
    columns = np.arange(scores.shape[1], dtype=np.int32)
    return _widening(
        graph, likelihoods, columns, beam, lambda beam: _forward(graph, likelihoods, np.exp(-beam))
    )


def lattice_forward_backward(
    graph: Graph,
    arcs: Numbers,
    columns: Indices,
    scores: Posteriors,
    acoustic_scale: float,
    beam: float,
) -> Search | None:
    """The same over the paths of Kaldi's lattice. `columns` says where each unit counts."""
    costs = np.float32(acoustic_scale) * (scores.max(axis=1, keepdims=True) - scores)
    likelihoods = np.exp(-costs).astype(np.float64)
    return _widening(
        graph,
        likelihoods,
        columns,
        beam,
        lambda beam: lattice_trellis(graph, arcs, costs, likelihoods, beam),
    )


def _widening(
    graph: Graph,
    likelihoods: Probabilities,
    columns: Indices,
    beam: float,
    forward: Callable[[float], Trellis],
) -> Search | None:
    for widening in BEAM_WIDENINGS:
        trellis = forward(beam * widening)
        if graph.final[trellis.states[trellis.first_token[-2] :]].any():
            return Search(*backward(graph, likelihoods, trellis, columns))
    return None


@compiled
def _two_loudest(emission: Probabilities) -> tuple[np.uint64, float, float]:
    """The loudest unit's bit, as in `Graph.units_ahead`, its likelihood, and the runner-up's."""
    top, second = 0, 0.0
    for unit in range(len(emission)):
        top = unit if emission[unit] > emission[top] else top
    for unit in range(len(emission)):
        second = max(second, emission[unit] * (unit != top))
    return np.uint64(1) << np.uint64(top % 64), emission[top], second


@compiled
def _ranked(given: Probabilities, rank: int) -> float:
    """The value that would be number `rank`, from 1, if the greatest came first (Hoare's find)."""
    values, low, high, place = given.copy(), 0, len(given) - 1, rank - 1
    while low < high:
        pivot, left, right = values[place], low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = left if right < place else low, right if place < left else high
    return values[place]


@compiled
def _forward(graph: Graph, likelihoods: Probabilities, floor: float) -> Trellis:
    # Unsigned numbers spare numba its check for negative indices.
    first_arc, first_epsilon = graph.first_arc.view(np.uint32), graph.first_epsilon.view(np.uint32)
    target, unit, weight = graph.target.view(np.uint32), graph.unit.view(np.uint32), graph.weight
    frames, emission = len(likelihoods), np.empty(likelihoods.shape[1])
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
            cutoff = max(cutoff, _ranked(alphas[start:tokens], MAX_ACTIVE))
        for index in range(len(emission)):
            emission[index] = likelihoods[min(frame, frames - 1), index] / peak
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
            chosen = with_room(chosen, stop - start)
            for token in range(start, stop):
                chosen[count] = token
                count += (alphas[token] >= cutoff) & (emits or graph.level[states[token]] == level)
                leader = token if alphas[token] > alphas[leader] else leader
            for token in chosen[:count]:
                room += stops[states[token]] - firsts[states[token]]
            states, alphas = with_room(states, tokens + room), with_room(alphas, tokens + room)
            links = with_room(links, linked + room)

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
    return Trellis(states[:tokens], alphas[:tokens], links[:linked], first_token, first_link)
