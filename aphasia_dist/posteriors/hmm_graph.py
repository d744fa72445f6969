"""Adding time to a graph over phones, by triphone HMMs with tied states: Kaldi's H and C."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.hybrid.tied_states import POSITIONS, TiedStates
from aphasia_dist.posteriors.graph import EPSILON, NO_WORD, Graph, Numbers, spans

SILENCE = 0
TRANSITION_SCALE = 0.1  # Kaldi's, which goes with its acoustic scale


class _Arcs(NamedTuple):
    source: Numbers
    target: Numbers
    unit: NDArray[np.integer]
    word: NDArray[np.integer]
    weight: NDArray[np.floating]


class _Junctions:
    """A state of the phone graph with its last two phones, of which the second is yet to be said.

    One that an epsilon arc has just reached is passing, and may not pause: as in `ctc_graph`, that
    would count a back-off twice.
    """

    def __init__(self, phones: Graph, unit_count: int) -> None:
        self.phones = phones
        self.shape = len(phones.final), unit_count, unit_count, 2
        self.codes = fresh = np.zeros(1, np.int64)  # the start, between silences
        while len(fresh):
            fresh = np.setdiff1d(self.moves(fresh)[2], self.codes)
            self.codes = np.union1d(self.codes, fresh)
        self.state, self.left, self.centre, self.passing = np.unravel_index(self.codes, self.shape)

    def moves(self, codes: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """For each way on: its place in `codes`, its arc, and the code that it reaches."""
        phones = self.phones
        state, left, centre, passing = np.unravel_index(codes, self.shape)
        owner, arc = spans(phones.first_arc[state], phones.first_arc[state + 1])
        allowed = (phones.unit[arc] != SILENCE) | (passing[owner] == 0)
        owner, arc = owner[allowed], arc[allowed]
        unit = phones.unit[arc]
        passes = unit == EPSILON
        left = np.where(passes, left[owner], np.where(unit == SILENCE, SILENCE, centre[owner]))
        reached = phones.target[arc], left, np.where(passes, centre[owner], unit), passes
        return owner, arc, np.ravel_multi_index(reached, self.shape)


def with_hmm_topology(phones: Graph, tied: TiedStates) -> Graph:
    """The result's units are tied states. `phones` must let silence repeat between words.

    A node has just given a frame of one state, and may stay for more. A word is named on entering
    the last state of the phone before its last. Any path starts with a short silence.
    """
    junctions, states = _Junctions(phones, len(tied.contexts)), len(tied.frames)
    owner, arc, codes = junctions.moves(junctions.codes)
    reached = np.searchsorted(junctions.codes, codes)
    moves = _Arcs(owner, reached, phones.unit[arc], phones.word[arc], phones.weight[arc])
    backoffs, moves = (_taken(moves, (moves.unit == EPSILON) == kind) for kind in (True, False))
    context = junctions.left[moves.source], junctions.centre[moves.source], moves.unit
    path = tied.contexts[context].astype(np.int64)  # (moves, POSITIONS)

    # Nodes at a junction: the start and the passing ones, then the last states that lead to one.
    bare = np.union1d([0], backoffs.target)
    ends, end_of_move = np.unique(moves.target * states + path[:, -1], return_inverse=True)
    at = np.concatenate([bare, ends // states])
    held = np.concatenate([np.full(len(bare), EPSILON), ends % states])
    places, arcs = [at], []
    moves = moves._replace(target=len(bare) + end_of_move, unit=path[:, -1])
    for position in reversed(range(POSITIONS - 1)):
        groups = np.column_stack([moves.source, path[:, : position + 1]])
        inner, moves, place, state, leaders = _merged(moves, groups, len(held))
        path, held = path[leaders], np.concatenate([held, state])
        arcs.append(inner)
        places.append(place)

    exits = _joined([moves, backoffs._replace(target=np.searchsorted(bare, backoffs.target))])
    exits = _taken(exits, np.argsort(exits.source, kind="stable"))
    node, taken = spans(*(np.searchsorted(exits.source, at, side) for side in ("left", "right")))
    onward = _joined([*arcs, _taken(exits, taken)._replace(source=node)])
    leaving = np.where(held == EPSILON, 1, tied.leaving[held])
    stays, leaving = (1 - leaving) ** TRANSITION_SCALE, leaving**TRANSITION_SCALE
    loops = np.flatnonzero(held != EPSILON)
    staying = _Arcs(loops, loops, held[loops], np.full(len(loops), NO_WORD), stays[loops])
    every = _joined([onward._replace(weight=onward.weight * leaving[onward.source]), staying])
    final = np.zeros(len(held))
    # The silence that is yet to be said is dropped, so an utterance may end on its last phone.
    may_end = (junctions.centre[at] == SILENCE) & (held[: len(at)] != EPSILON)
    final[: len(at)] = may_end * phones.final[junctions.state[at]]

    # A path's nodes lie near one another in memory, which the search depends on for its speed.
    order = np.argsort(np.concatenate(places), kind="stable")
    number = np.argsort(order)
    return Graph.from_arcs(number[every.source], number[every.target], *every[2:], final[order])


def _merged(
    moves: _Arcs, groups: Numbers, first_node: int
) -> tuple[_Arcs, _Arcs, Numbers, Numbers, Numbers]:
    """Put a node before `moves`: one for each group, which groups with equal futures share.

    A group is a junction and the states that lead on from it. Returns the arcs out of the new
    nodes and into them, each node's junction and state, and each group's first move.
    """
    _, firsts, group = np.unique(_hashed(*groups.T), return_index=True, return_inverse=True)
    mass = np.bincount(group, moves.weight)
    shares = moves.weight / mass[group]
    futures = np.zeros(len(firsts), np.uint64)
    rounded = shares.astype(np.float32).view(np.int32) >> 8
    np.add.at(futures, group, _hashed(moves.target, moves.word, rounded, groups[:, -1]))
    _, leaders, node = np.unique(futures, return_index=True, return_inverse=True)
    out = moves._replace(source=first_node + node[group], weight=shares)
    junction, state = groups[firsts, 0], groups[firsts, -1]
    into = _Arcs(junction, first_node + node, state, np.full(len(node), NO_WORD), mass)
    return (
        _taken(out, leaders[node[group]] == group),
        into,
        junction[leaders],
        state[leaders],
        firsts,
    )


def _hashed(*columns: NDArray[np.integer]) -> NDArray[np.uint64]:
    """SplitMix64's mixing, column by column."""
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed += column.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed


def _taken(arcs: _Arcs, chosen: NDArray[np.integer | np.bool_]) -> _Arcs:
    return _Arcs._make(column[chosen] for column in arcs)


def _joined(parts: list[_Arcs]) -> _Arcs:
    return _Arcs._make(map(np.concatenate, zip(*parts, strict=True)))
