"""A lexicon and a language model as one graph over units, before time is added."""

from array import array
from collections import defaultdict
from collections.abc import Sequence

from aphasia_dist.posteriors.graph import EPSILON, NO_WORD, Graph
from aphasia_dist.posteriors.language_model import END, START, History, NgramModel
from aphasia_dist.posteriors.lexicon import Lexicon

SILENCE_WEIGHT = 0.5


def build_word_graph(
    model: NgramModel,
    lexicon: Lexicon,
    words: Sequence[str],
    delimiter: int | None,
    silence: int | None = None,
) -> Graph:
    """Each history has a prefix tree of its words; the arc of a word's last unit names it.

    A `delimiter` follows every word. A `silence` may.
    """
    builder = _Builder(model, delimiter, silence)
    numbers = {word: number for number, word in enumerate(words)}
    builder.root((START,))
    while builder.pending:
        history = builder.pending.pop()
        builder.add_tree(
            history,
            [
                (units, numbers[word], (*history, word), probability / len(lexicon[word]))
                for word, probability in model.successors[history].items()
                if word in numbers and probability > 0
                for units in lexicon[word]
            ],
        )
    return Graph.from_arcs(*builder.columns, builder.weights, builder.final)


class _Builder:
    def __init__(self, model: NgramModel, delimiter: int | None, silence: int | None) -> None:
        self.model, self.delimiter, self.silence = model, delimiter, silence
        self.columns = array("i"), array("i"), array("i"), array("i")
        self.weights, self.final = array("f"), array("f")
        self.roots: dict[History, int] = {}
        self.word_ends: dict[int, int] = {}
        self.pending: list[History] = []

    def root(self, history: History) -> int:
        """The state between words, for the longest end of `history` that the model has."""
        while history not in self.model.successors:
            history = history[1:]
        if history not in self.roots:
            ending = self._ending(history)
            root = self.roots[history] = self._state(ending)
            self.word_ends[root] = root
            self.pending.append(history)
            if self.silence is not None:
                self._arc(root, root, self.silence, SILENCE_WEIGHT)
            if self.delimiter is not None:
                # The last word may lack its delimiter, and networks often repeat one in a pause.
                self.word_ends[root] = self._state(ending)
                self._arc(self.word_ends[root], root, self.delimiter, 1.0)
                self._arc(root, root, self.delimiter, 1.0)
        return self.roots[history]

    def add_tree(
        self, history: History, entries: list[tuple[tuple[int, ...], int, History, float]]
    ) -> None:
        # Each arc carries its share of the mass below it, so that pruning sees a word's cost early.
        mass: dict[tuple[int, ...], float] = defaultdict(float)
        for units, _, _, probability in entries:
            for length in range(1, len(units)):
                mass[units[:length]] += probability
        nodes: dict[tuple[int, ...], tuple[int, float]] = {(): (self.root(history), 1.0)}
        for prefix, below in mass.items():
            parent, above = nodes[prefix[:-1]]
            nodes[prefix] = self._state(0.0), below
            self._arc(parent, nodes[prefix][0], prefix[-1], below / above)
        for units, word, following, probability in entries:
            parent, above = nodes[units[:-1]]
            end = self.word_ends[self.root(following)]
            self._arc(parent, end, units[-1], probability / above, word)
        if history:
            backoff = self.model.backoff.get(history, 1.0)
            self._arc(self.root(history), self.root(history[1:]), EPSILON, backoff)

    def _ending(self, history: History) -> float:
        listed = self.model.successors.get(history, {}).get(END)
        if not history:
            return listed or 1.0
        return (listed or 0.0) + self.model.backoff.get(history, 1.0) * self._ending(history[1:])

    def _state(self, final: float) -> int:
        self.final.append(final)
        return len(self.final) - 1

    def _arc(self, source: int, target: int, unit: int, weight: float, word: int = NO_WORD) -> None:
        for column, value in zip(self.columns, (source, target, unit, word), strict=True):
            column.append(value)
        self.weights.append(weight)
