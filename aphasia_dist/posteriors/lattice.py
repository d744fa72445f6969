"""The paths that Kaldi's decoder would keep in its lattice, found without building one.

At a hybrid's acoustic scale, so many paths are nearly as good as the best that the posteriors
depend on which are pruned. So this prunes as Kaldi does: by each token's best path, not its mass.
"""

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.beam_search import COST, NEVER, Costs, Tokens, beam_search
from aphasia_dist.posteriors.graph import EPSILON, Graph
from aphasia_dist.posteriors.trellis import (
    Numbers,
    Probabilities,
    Trellis,
    compiled,
)

LATTICE_BEAM_SHARE = 2 / 3


def lattice_trellis(
    graph: Graph, arcs: Numbers, unit_costs: Costs, likelihoods: Probabilities, beam: float
) -> Trellis:
    """`unit_costs` is (frames, units), and `likelihoods` the same as probabilities."""
    tokens = beam_search(graph, arcs, unit_costs, np.float32(beam))
    kept = _links_near_best(graph, arcs, unit_costs, tokens, beam * LATTICE_BEAM_SHARE)
    return _summed(graph, likelihoods, tokens, kept)


@compiled
def _links_near_best(
    graph: Graph, arcs: Numbers, unit_costs: Costs, tokens: Tokens, beam: float
) -> NDArray[np.int64]:
    """In order, the links that lie on a path within `beam` of the best."""
    states, costs, links, first_token, first_link = tokens
    frames, last = len(unit_costs), first_token[-2]
    # For each token, how much more than the best path the best one through it costs.
    extra = np.full(len(states), NEVER, np.float32)
    extra[last:] = costs[last:] - np.log(graph.final[states[last:]])
    if last < len(states):
        extra[last:] -= min(extra[last:].min(), NEVER)
    kept, arc_costs = [], arcs.view(np.float32)
    for frame in range(frames, -1, -1):
        for link in range(first_link[frame + 1] - 1, first_link[frame] - 1, -1):
            if extra[links[link, 1]] <= beam:
                source, reached, arc = links[link, 0], links[link, 1], links[link, 2]
                cost = costs[source] + arc_costs[arc, COST]
                if graph.unit[arc] != EPSILON:
                    cost += unit_costs[frame, graph.unit[arc]]
                through = cost - costs[reached] + extra[reached]
                if through <= beam:
                    extra[source] = min(extra[source], through)
                    kept.append(link)
    return np.array(kept[::-1], np.int64)


@compiled
def _summed(
    graph: Graph, likelihoods: Probabilities, tokens: Tokens, kept: NDArray[np.int64]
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
