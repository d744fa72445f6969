"""The paths that Kaldi's decoder would keep in its lattice, found without building one.

At a hybrid's acoustic scale, so many paths are nearly as good as the best that the posteriors
depend on which are pruned. So this prunes as Kaldi does: by each token's best path, not its mass.
The loops pick by counting, not branching, since most of their tests could go either way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.graph import EPSILON, Graph
from aphasia_dist.posteriors.trellis import (
    MAX_ACTIVE,
    Numbers,
    Probabilities,
    Trellis,
    compiled,
    with_room,
)

Costs = NDArray[np.float32]  # in nats

LATTICE_BEAM_SHARE = 2 / 3
BEAM_MARGIN = 0.5  # Kaldi's `beam_delta`: added to a beam that `MAX_ACTIVE` has narrowed
BINS = 2048  # of the costs within the beam, for finding the cheapest `MAX_ACTIVE`
NEVER = np.float32(1e30)


class _Tokens(NamedTuple):
    """As `Trellis`, with the cost of the best path to each token."""

    states: Numbers
    costs: Costs
    links: Numbers
    first_token: NDArray[np.int64]
    first_link: NDArray[np.int64]


def lattice_trellis(
    graph: Graph, arc_costs: Costs, unit_costs: Costs, likelihoods: Probabilities, beam: float
) -> Trellis:
    """`unit_costs` is (frames, units), and `likelihoods` the same as probabilities."""
    tokens = _beam_search(graph, arc_costs, unit_costs, np.float32(beam))
    kept = _links_near_best(graph, arc_costs, unit_costs, tokens, beam * LATTICE_BEAM_SHARE)
    return _summed(graph, likelihoods, tokens, kept)


@compiled
def _cutoff(costs: Costs, best: np.float32, beam: np.float32) -> np.float32:
    if len(costs) > MAX_ACTIVE:
        counts, per_nat = np.zeros(BINS + 1, np.uint32), np.float32(BINS / beam)
        for cost in costs:
            counts[np.uint32(min(max(cost - best, np.float32(0)) * per_nat, np.float32(BINS)))] += 1
        total = 0
        for index in range(BINS):
            total += counts[index]
            if total >= MAX_ACTIVE:
                return best + np.float32(index + 1) / per_nat
    return best + beam


@compiled
def _beam_search(graph: Graph, arc_costs: Costs, unit_costs: Costs, beam: np.float32) -> _Tokens:
    # Unsigned numbers spare numba its check for negative indices.
    first_arc, first_epsilon = graph.first_arc.view(np.uint32), graph.first_epsilon.view(np.uint32)
    target, unit, ends = graph.target.view(np.uint32), graph.unit.view(np.uint32), first_arc[1:]
    frames, one = len(unit_costs), np.uint64(1)
    newest_token = np.zeros(len(graph.final), np.uint32)
    expected = MAX_ACTIVE * (frames + 1)  # untouched pages cost nothing, and growing would copy
    states, costs = np.empty(2 * expected, np.uint32), np.empty(2 * expected, np.float32)
    links = np.empty((3 * expected, 3), np.uint32)
    chosen, reaching = np.empty(2**12, np.uint32), np.empty(2**12, np.float32)
    first_token, first_link = np.zeros(frames + 2, np.int64), np.zeros(frames + 2, np.int64)
    states[:2], costs[:2], first_token[0] = 0, 0, 1  # token 0 stands for none; 1 is the start
    tokens, linked, best, limit = np.uint64(2), np.uint64(0), np.float32(0), beam
    for frame in range(frames + 1):
        start = np.uint64(first_token[frame])
        # Epsilon arcs level by level, within the frame; then the arcs that take the next one.
        for level in range(graph.levels + 1):
            emits, stop = level == graph.levels, tokens
            if emits:
                first_token[frame + 1] = stop
                if frame == frames:
                    break
            chosen, count, room = with_room(chosen, np.int64(stop - start)), np.uint64(0), 0
            if emits:
                cutoff = _cutoff(costs[start:stop], best, beam)
                width = min(cutoff - best + np.float32(BEAM_MARGIN), beam)
                for token in range(start, stop):
                    chosen[count] = token
                    count += np.uint64(costs[token] <= cutoff)
            else:
                for token in range(start, stop):
                    chosen[count] = token
                    count += np.uint64(first_epsilon[states[token]] < ends[states[token]])
            firsts, stops = (first_arc, first_epsilon) if emits else (first_epsilon, ends)
            for token in chosen[:count]:
                room += np.int64(stops[states[token]] - firsts[states[token]])
            states, costs = (
                with_room(states, np.int64(stop) + room + 1),
                with_room(costs, np.int64(stop) + room + 1),
            )
            links, reaching = (
                with_room(links, np.int64(linked) + room + 1),
                with_room(reaching, room + 1),
            )

            offered, offers = links[linked:], np.uint64(0)
            if emits:
                emission, best = unit_costs[frame], NEVER
                for token in chosen[:count]:
                    for arc in range(firsts[states[token]], stops[states[token]]):
                        cost = costs[token] + arc_costs[arc] + emission[unit[arc]]
                        offered[offers, 0], offered[offers, 2], reaching[offers] = token, arc, cost
                        best = cost if cost < best else best
                        offers += one
                limit = best + width
            else:
                for token in chosen[:count]:
                    if graph.level[states[token]] == level:
                        for arc in range(firsts[states[token]], stops[states[token]]):
                            offered[offers, 0], offered[offers, 2] = token, arc
                            reaching[offers] = costs[token] + arc_costs[arc]
                            offers += one
            taken = np.uint64(0)
            for offer in range(offers):
                offered[taken, 0], offered[taken, 2] = offered[offer, 0], offered[offer, 2]
                reaching[taken] = reaching[offer]
                taken += np.uint64(reaching[offer] < limit)
            fresh = stop if emits else start  # tokens from here on are of the frame being reached
            costs[stop : stop + taken] = NEVER
            for offer in range(taken):
                state = target[offered[offer, 2]]
                is_new = newest_token[state] < fresh
                reached = tokens if is_new else np.uint64(newest_token[state])
                tokens += np.uint64(is_new)
                newest_token[state] = offered[offer, 1] = reached
                states[reached], costs[reached] = state, min(costs[reached], reaching[offer])
            linked += taken
        first_link[frame + 1] = linked
    return _Tokens(states[:tokens], costs[:tokens], links[:linked], first_token, first_link)


@compiled
def _links_near_best(
    graph: Graph, arc_costs: Costs, unit_costs: Costs, tokens: _Tokens, beam: float
) -> NDArray[np.int64]:
    """In order, the links that lie on a path within `beam` of the best."""
    states, costs, links, first_token, first_link = tokens
    frames, last = len(unit_costs), first_token[-2]
    # For each token, how much more than the best path the best one through it costs.
    extra = np.full(len(states), NEVER, np.float32)
    extra[last:] = costs[last:] - np.log(graph.final[states[last:]])
    if last < len(states):
        extra[last:] -= min(extra[last:].min(), NEVER)
    kept = []
    for frame in range(frames, -1, -1):
        for link in range(first_link[frame + 1] - 1, first_link[frame] - 1, -1):
            if extra[links[link, 1]] <= beam:
                source, reached, arc = links[link, 0], links[link, 1], links[link, 2]
                cost = costs[source] + arc_costs[arc]
                if graph.unit[arc] != EPSILON:
                    cost += unit_costs[frame, graph.unit[arc]]
                through = cost - costs[reached] + extra[reached]
                if through <= beam:
                    extra[source] = min(extra[source], through)
                    kept.append(link)
    return np.array(kept[::-1], np.int64)


@compiled
def _summed(
    graph: Graph, likelihoods: Probabilities, tokens: _Tokens, kept: NDArray[np.int64]
) -> Trellis:
    """The kept links and their tokens alone, with the forward mass of all paths among them."""
    frames, links = len(likelihoods), tokens.links[kept]
    first_link = np.searchsorted(kept, tokens.first_link)
    number = np.zeros(len(tokens.states), np.uint32)
    states, alphas = np.zeros(len(links) + 2, np.uint32), np.zeros(len(links) + 2)
    first_token, count, peak = np.ones(frames + 2, np.int64), 2, 1.0
    number[1], alphas[1] = 1, 1.0
    for frame in range(frames + 1):
        scale, peak, first_token[frame + 1] = 1 / peak, 1e-300, count
        for link in range(first_link[frame], first_link[frame + 1]):
            source, reached, arc = number[links[link, 0]], links[link, 1], links[link, 2]
            if not number[reached]:
                number[reached], states[count] = count, tokens.states[reached]
                count += 1
            flow = alphas[source] * graph.weight[arc]
            if graph.unit[arc] == EPSILON:
                first_token[frame + 1] = count
            else:
                flow *= likelihoods[frame, graph.unit[arc]] * scale
                peak = max(peak, flow)
            alphas[number[reached]] += flow
            links[link, 0], links[link, 1] = source, number[reached]
    return Trellis(states[:count], alphas[:count], links, first_token, first_link)
