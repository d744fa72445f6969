"""A recognizer's graph, with the names of what its arcs number."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.hybrid.tied_states import POSITIONS, TiedStates
from aphasia_dist.acoustic.units import Units
from aphasia_dist.posteriors.best_path import Span, hmm_word_spans, word_spans
from aphasia_dist.posteriors.ctc_graph import with_ctc_topology
from aphasia_dist.posteriors.graph import Graph, Indices
from aphasia_dist.posteriors.hmm_graph import with_hmm_topology
from aphasia_dist.posteriors.language_model import NgramModel
from aphasia_dist.posteriors.lexicon import Lexicon
from aphasia_dist.posteriors.word_graph import build_word_graph

if TYPE_CHECKING:
    from aphasia_dist.posteriors.forward_backward import Search
    from aphasia_dist.posteriors.trellis import Posteriors

#: Takes an utterance's `Frames.searched`, the acoustic scale and the beam.
type Searcher = Callable[[Posteriors, float, float], Search | None]


@dataclass(frozen=True)
class Language:
    graph: Graph
    units: tuple[str, ...]
    pause_units: tuple[int, ...]  # blank or silence first, then the word delimiter if there is one
    words: NDArray[np.str_]
    unwritable_words: int  # in the language model, but not in the lexicon
    code: str  # ISO 639-3; empty if it is unknown
    # A hybrid's graph is over tied states, and this is their `sounds`. CTC's is over `units`.
    sounds: Indices = field(default_factory=lambda: np.empty(0, np.int32))

    @classmethod
    def build(
        cls, model: NgramModel, lexicon: Lexicon, units: Units, tied: TiedStates | None, code: str
    ) -> Language:
        words = sorted(lexicon)
        names = units.names, units.pauses, np.array(words), len(model.words) - len(lexicon), code
        if tied:
            phones = build_word_graph(model, lexicon, words, None, silence=units.blank)
            return cls(with_hmm_topology(phones, tied), *names, tied.sounds)
        spelled = build_word_graph(model, lexicon, words, units.delimiter)
        return cls(with_ctc_topology(spelled, units.blank, len(units.names)), *names)

    @property
    def columns(self) -> Indices:
        """For each of the graph's units, its column in a posteriorgram."""
        if len(self.sounds):
            return self.sounds // POSITIONS
        return np.arange(len(self.units), dtype=np.int32)

    def searcher(self, lm_scale: float = 1.0) -> Searcher:
        # These load numba, for which a command that searches nothing should not wait.
        from aphasia_dist.posteriors.beam_search import packed_arcs
        from aphasia_dist.posteriors.forward_backward import (
            forward_backward,
            lattice_forward_backward,
        )

        graph = self.graph.scaled(lm_scale)
        if not len(self.sounds):
            return partial(forward_backward, graph)
        return partial(lattice_forward_backward, graph, packed_arcs(graph), self.columns)

    def word_spans(self, arcs: Indices) -> list[Span]:
        if len(self.sounds):
            return hmm_word_spans(self.graph, arcs, self.sounds, self.pause_units[0])
        return word_spans(self.graph, arcs, self.pause_units)

    def save(self, path: Path) -> None:
        names = {name: value for name, value in vars(self).items() if name != "graph"}
        with path.open("wb") as file:
            np.savez(file, **self.graph._asdict(), **names)

    @classmethod
    def load(cls, path: Path) -> Language:
        with np.load(path) as arrays:
            graph = Graph(*(arrays[name] for name in Graph._fields))
            return cls(
                graph._replace(levels=int(graph.levels)),
                tuple(arrays["units"].tolist()),
                tuple(arrays["pause_units"].tolist()),
                arrays["words"],
                int(arrays["unwritable_words"]),
                str(arrays["code"]),
                arrays.get("sounds", np.empty(0, np.int32)),
            )
