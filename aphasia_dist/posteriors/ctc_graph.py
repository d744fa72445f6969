"""Adding time to a graph over units, by the rules of CTC."""

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.graph import EPSILON, NO_WORD, Graph, spans

Codes = NDArray[np.int64]


def with_ctc_topology(words: Graph, blank: int, unit_count: int) -> Graph:
    """Let units last for several frames with blanks between; a repeated unit needs a blank.

    A state is a state of `words`, the last frame's unit, and whether it was just entered by an
    epsilon arc. Such a state cannot wait, or a back-off would be counted once for each frame of
    the pause before it.
    """

    def encode(state: Codes, last: Codes | int, passing: int) -> Codes:
        # Blank counts as 0, so that the start state sorts first.
        return (state * unit_count + (last - blank) % unit_count) * 2 + passing

    def decode(codes: Codes) -> tuple[Codes, Codes, Codes]:
        return codes // 2 // unit_count, (codes // 2 + blank) % unit_count, codes % 2

    target, unit = words.target.astype(np.int64), words.unit.astype(np.int64)
    emits = unit != EPSILON
    codes = np.union1d(
        encode(np.arange(len(words.final)), blank, 0), encode(target[emits], unit[emits], 0)
    )
    for _ in range(words.levels):
        state, last, _ = decode(codes)
        owner, arc = spans(words.first_epsilon[state], words.first_arc[state + 1])
        codes = np.union1d(codes, encode(target[arc], last[owner], 1))

    state, last, passing = decode(codes)
    owner, arc = spans(words.first_arc[state], words.first_arc[state + 1])
    is_wordless_loop = (target[arc] == state[owner]) & (words.word[arc] == NO_WORD)
    allowed = (unit[arc] != last[owner]) & ~(is_wordless_loop & (passing[owner] == 1))
    owner, arc = owner[allowed], arc[allowed]
    reached = np.where(
        emits[arc], encode(target[arc], unit[arc], 0), encode(target[arc], last[owner], 1)
    )

    waiting = np.flatnonzero(passing == 0)
    holding = waiting[last[waiting] != blank]
    added = len(waiting) + len(holding)
    return Graph.from_arcs(
        source=np.concatenate([owner, waiting, holding]),
        target=np.searchsorted(
            codes, np.concatenate([reached, encode(state[waiting], blank, 0), codes[holding]])
        ),
        unit=np.concatenate([unit[arc], np.full(len(waiting), blank), last[holding]]),
        word=np.concatenate([words.word[arc], np.full(added, NO_WORD)]),
        weight=np.concatenate([words.weight[arc], np.ones(added, np.float32)]),
        final=np.where(passing, 0, words.final[state]),
    )
