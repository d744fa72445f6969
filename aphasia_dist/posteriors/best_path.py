"""The words on a path through the graph, with their frames."""

from collections.abc import Collection, Sequence

import numpy as np

from aphasia_dist.acoustic.hybrid.tied_states import POSITIONS
from aphasia_dist.posteriors.graph import EPSILON, NO_WORD, Graph, Indices

Span = tuple[int, int, int]  # a word's number, first frame and stop frame


def word_spans(graph: Graph, arcs: Indices, pause_units: Sequence[int]) -> list[Span]:
    """For CTC, where the arc of its last unit names a word."""
    arcs = arcs[graph.unit[arcs] != EPSILON]
    return _spans(graph.unit[arcs].tolist(), graph.word[arcs], pause_units)


def hmm_word_spans(graph: Graph, arcs: Indices, sounds: Indices, silence: int) -> list[Span]:
    """For `hmm_graph`, which names a word before its last phone begins."""
    arcs = arcs[graph.unit[arcs] != EPSILON]
    phones, positions = np.divmod(sounds[graph.unit[arcs]], POSITIONS)
    begins = np.diff(positions, prepend=POSITIONS) < 0
    sayings = np.cumsum(begins)  # numbered, so that a phone said twice is two
    named = np.flatnonzero(graph.word[arcs] != NO_WORD)
    words = np.full(len(arcs), NO_WORD, np.int32)
    words[np.flatnonzero(begins)[sayings[named]]] = graph.word[arcs[named]]
    return _spans(sayings.tolist(), words, set(sayings[phones == silence].tolist()))


def _spans(units: Sequence[int], words: Indices, pauses: Collection[int]) -> list[Span]:
    spans, stop = [], 0
    for last in np.flatnonzero(words != NO_WORD).tolist():
        first = next(frame for frame in range(stop, last + 1) if units[frame] not in pauses)
        stop = last + 1
        while stop < len(units) and units[stop] == units[last]:
            stop += 1
        spans.append((int(words[last]), first, stop))
    return spans
