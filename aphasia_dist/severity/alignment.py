"""Forced alignment: the strong side when the words are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.units import Units, read_units
from aphasia_dist.alignment.spelling import nearest_spellings
from aphasia_dist.posteriors.best_path import word_spans
from aphasia_dist.posteriors.ctc_graph import with_ctc_topology
from aphasia_dist.posteriors.forward_backward import forward_backward
from aphasia_dist.posteriors.graph import NO_WORD, Graph, Indices
from aphasia_dist.posteriors.recognizer import Recognizer
from aphasia_dist.pronouncing.pronouncer import SILENCE

BEAM = 150  # the words must be passed through, however unlike them the sounds are
MAX_FRAMES = 15_000
FLOOR = 1e-7  # about the smallest float16


@dataclass(frozen=True)
class Alignment:
    spans: list[tuple[int, int, int]]  # each word's position, first frame and stop frame
    units: Indices  # (frames,)


class Aligner:
    def __init__(self, recognizer: Recognizer, words: Iterable[str]) -> None:
        language = recognizer.language
        self.pause_units, self.unit_count = language.pause_units, len(language.units)
        self.delimiter = language.pause_units[1:]
        units = Units(language.units, language.pause_units[0], next(iter(self.delimiter), None))
        if units.has_pieces or SILENCE in units.names:
            units = read_units(recognizer.checkpoint)
        self.lexicon = nearest_spellings(words, units, None)

    def __call__(self, words: Sequence[str], weak: NDArray[np.float16]) -> Alignment | None:
        """Words that cannot be written are skipped. None if the rest do not fit the frames."""
        known = [
            (i, spellings) for i, word in enumerate(words) if (spellings := self.lexicon[word])
        ]
        if not known or len(weak) > MAX_FRAMES:
            return None
        graph = with_ctc_topology(self._chain(known), self.pause_units[0], self.unit_count)
        search = forward_backward(graph, np.log(weak.astype(np.float32) + FLOOR), 1.0, BEAM)
        if search is None:
            return None
        spans = word_spans(graph, search.best_arcs, self.pause_units)
        return Alignment(spans, graph.unit[search.best_arcs])

    def _chain(self, known: Sequence[tuple[int, list[tuple[int, ...]]]]) -> Graph:
        arcs: list[tuple[int, int, int, int]] = []
        start, states = 0, 1
        for position, spellings in known:
            end, states = states, states + 1
            for *leading, last in spellings:
                path = [start, *range(states, states + len(leading))]
                states += len(leading)
                arcs += zip(path, path[1:], leading, [NO_WORD] * len(leading), strict=False)
                arcs.append((path[-1], end, last, position))
            start = end
            for unit in self.delimiter:
                start, states = states, states + 1
                arcs += [(end, start, unit, NO_WORD), (start, start, unit, NO_WORD)]
        final = np.isin(np.arange(states), [start, end])
        source, target, unit_column, word = zip(*arcs, strict=True)
        return Graph.from_arcs(source, target, unit_column, word, np.ones(len(arcs)), final)
