"""A Viterbi beam search with the pruning of Kaldi's decoder, which remembers every link.

The loops pick by counting, not branching, since most of their tests could go either way. Their
numbers are unsigned, which spares numba its check for negative indices.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.graph import Graph
from aphasia_dist.posteriors.trellis import (
    MAX_ACTIVE,
    Numbers,
    compiled,
    with_room,
)

Costs = NDArray[np.float32]  # in nats

BEAM_MARGIN = 0.5  # Kaldi's `beam_delta`: added to a beam that `MAX_ACTIVE` has narrowed
BINS = 2048  # of the costs within the beam, for finding the cheapest `MAX_ACTIVE`
TARGET, UNIT, COST = range(3)  # the columns of `packed_arcs`
NEVER = np.float32(1e30)


class Tokens(NamedTuple):
    """As `Trellis`, with the cost of the best path to each token."""

    states: Numbers
    costs: Costs
    links: Numbers
    first_token: NDArray[np.int64]
    first_link: NDArray[np.int64]


def packed_arcs(graph: Graph) -> Numbers:
    """(arcs, 3): all that the search needs of an arc, in one line of the processor's cache."""
    costs = -np.log(np.maximum(graph.weight, np.float32(1e-38)))
    columns = graph.target, graph.unit.clip(min=0), costs
    return np.column_stack([each.view(np.uint32) for each in columns])


@compiled
def beam_search(graph: Graph, arcs: Numbers, unit_costs: Costs, beam: np.float32) -> Tokens:
    frames, ends = len(unit_costs), graph.first_arc[1:].view(np.uint32)
    first_arc, first_epsilon = graph.first_arc.view(np.uint32), graph.first_epsilon.view(np.uint32)
    newest_token = np.zeros(len(graph.final), np.uint32)
    expected = MAX_ACTIVE * (frames + 1)  # untouched pages cost nothing, and growing would copy
    states, costs = np.empty(2 * expected, np.uint32), np.empty(2 * expected, np.float32)
    links, chosen = np.empty((3 * expected, 3), np.uint32), np.empty((2**12, 3), np.uint32)
    reaching = np.empty(2**12, np.float32)
    first_token, first_link = np.zeros(frames + 2, np.int64), np.zeros(frames + 2, np.int64)
    states[:2], costs[:2], first_token[0] = 0, 0, 1  # token 0 stands for none; 1 is the start
    tokens, linked, best, limit = 2, 0, np.float32(0), beam
    for frame in range(frames + 1):
        start = first_token[frame]
        # Epsilon arcs level by level, within the frame; then the arcs that take the next one.
        for level in range(graph.levels + 1):
            emits, stop = level == graph.levels, tokens
            if emits:
                first_token[frame + 1] = stop
                if frame == frames:
                    break
            cutoff = _cutoff(costs[start:stop], best, beam) if emits else limit
            firsts, stops = (first_arc, first_epsilon) if emits else (first_epsilon, ends)
            chosen = with_room(chosen, stop - start)
            count, room = _choose(states, costs, start, stop, cutoff, firsts, stops, chosen)
            if graph.levels > 1 and not emits:
                for row in chosen[:count]:
                    row[2] = row[2] if graph.level[states[row[0]]] == level else row[1]
            states, costs = with_room(states, stop + room + 1), with_room(costs, stop + room + 1)
            links, reaching = with_room(links, linked + room + 1), with_room(reaching, room + 1)
            emission = unit_costs[frame] if emits else np.zeros(1, np.float32)
            offered = links[linked : linked + room]
            cheapest = _offer(chosen[:count], costs, arcs, emission, offered, reaching)
            if emits:
                best, limit = (
                    cheapest,
                    cheapest + min(cutoff - best + np.float32(BEAM_MARGIN), beam),
                )
            taken = _keep_below(limit, offered, reaching)
            fresh = stop if emits else start  # tokens from here on are of the frame being reached
            tokens = _reach(offered[:taken], reaching, newest_token, states, costs, fresh, stop)
            linked += taken
        first_link[frame + 1] = linked
    return Tokens(states[:tokens], costs[:tokens], links[:linked], first_token, first_link)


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
def _choose(
    states: Numbers,
    costs: Costs,
    start: int,
    stop: int,
    cutoff: np.float32,
    firsts: Numbers,
    stops: Numbers,
    chosen: Numbers,
) -> tuple[int, int]:
    """List each token within `cutoff` with its range of arcs. Returns both counts."""
    count, room = np.uint64(0), np.uint32(0)
    for token in range(np.uint64(start), np.uint64(stop)):
        first, last = firsts[states[token]], stops[states[token]]
        chosen[count, 0], chosen[count, 1], chosen[count, 2] = token, first, last
        count += np.uint64((costs[token] <= cutoff) & (first < last))
    for index in range(count):
        room += chosen[index, 2] - chosen[index, 1]
    return int(np.int64(count)), int(np.int64(room))


@compiled
def _offer(
    chosen: Numbers, costs: Costs, arcs: Numbers, emission: Costs, links: Numbers, reaching: Costs
) -> np.float32:
    """Fill `links` with source token, target state and arc. Returns the least cost of any."""
    link, cheapest, arc_costs = np.uint64(0), NEVER, arcs.view(np.float32)
    for index in range(np.uint64(len(chosen))):
        token = chosen[index, 0]
        so_far = costs[token]
        for arc in range(chosen[index, 1], chosen[index, 2]):
            cost = so_far + arc_costs[arc, COST] + emission[arcs[arc, UNIT]]
            links[link, 0], links[link, 1], links[link, 2] = token, arcs[arc, TARGET], arc
            reaching[link], cheapest = cost, cost if cost < cheapest else cheapest
            link += np.uint64(1)
    reaching[link : len(links)] = NEVER
    return cheapest


@compiled
def _keep_below(limit: np.float32, links: Numbers, reaching: Costs) -> int:
    kept = np.uint64(0)
    for link in range(np.uint64(len(links))):
        cost = reaching[link]
        links[kept, 0], links[kept, 1], links[kept, 2] = (
            links[link, 0],
            links[link, 1],
            links[link, 2],
        )
        reaching[kept] = cost
        kept += np.uint64(cost < limit)
    return int(np.int64(kept))


@compiled
def _reach(
    links: Numbers,
    reaching: Costs,
    newest_token: Numbers,
    states: Numbers,
    costs: Costs,
    fresh: int,
    tokens: int,
) -> int:
    """Give each link's target state its token, new or not. Returns the new count of tokens."""
    costs[tokens : tokens + len(links)] = NEVER
    for link in range(np.uint64(len(links))):
        state = links[link, 1]
        known = int(np.int64(newest_token[state]))
        is_new = (known - fresh) >> 63  # all ones, or none
        reached = np.uint32(known + (is_new & (tokens - known)))
        tokens -= is_new
        newest_token[state] = links[link, 1] = reached
        before, cost = costs[reached], reaching[link]
        states[reached], costs[reached] = state, cost if cost < before else before
    return tokens
