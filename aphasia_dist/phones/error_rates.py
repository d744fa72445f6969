"""Phone and word error of a recognizer, on people whom it has not heard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from aphasia_dist.acoustic.hybrid.tied_states import TiedStates
from aphasia_dist.acoustic.units import Units
from aphasia_dist.phones.draft import Vocabulary
from aphasia_dist.phones.speech import Saying
from aphasia_dist.posteriors.language import Language, Searcher
from aphasia_dist.posteriors.language_model import bigram_from_sentences
from aphasia_dist.posteriors.lexicon import Lexicon
from aphasia_dist.posteriors.trellis import Posteriors
from aphasia_dist.pronouncing.pronouncer import LAUGHTER

Choices = Sequence[Sequence[Sequence[str]]]  # for each place, the sequences that are right there


class Errors(NamedTuple):
    """Of one utterance. Laughter is not scored."""

    person: str
    phone_errors: int
    phones: int
    token_errors: int
    tokens: int


@dataclass(frozen=True)
class Scorer:
    """Words come from the recognizer's graph. Phones come from a phone bigram, with no words."""

    words: Language
    phones: Language
    ways: Mapping[str, Sequence[Sequence[str]]]  # of saying each token
    beam: float

    @classmethod
    def of(
        cls,
        words: Language,
        vocabulary: Vocabulary,
        tied: TiedStates | None,
        training: Sequence[Saying],
        beam: float,
    ) -> Self:
        names = tuple(vocabulary.units)
        ways = {
            token: [[names[unit] for unit in way] for way in spellings]
            for token, spellings in vocabulary.lexicon.items()
        }
        said = ([phone for token in each.tokens for phone in ways[token][0]] for each in training)
        model = bigram_from_sentences(said)
        lexicon: Lexicon = {name: [(names.index(name),)] for name in model.words}
        return cls(
            words, Language.build(model, lexicon, Units(names, 0, None), tied, ""), ways, beam
        )

    @cached_property
    def _searchers(self) -> tuple[Searcher, Searcher]:
        return self.phones.searcher(), self.words.searcher()

    def errors(self, saying: Saying, scores: Posteriors, acoustic_scale: float) -> Errors:
        tokens = [token for token in saying.tokens if token != LAUGHTER]
        counts = []
        for language, searcher, right in (
            (self.phones, self._searchers[0], [self.ways[token] for token in tokens]),
            (self.words, self._searchers[1], [[[token]] for token in tokens]),
        ):
            search = searcher(scores, acoustic_scale, self.beam)
            spans = language.word_spans(search.best_arcs) if search else []
            heard = [name for word, *_ in spans if (name := language.words[word]) != LAUGHTER]
            counts += [fewest_edits(right, heard), sum(len(each[0]) for each in right)]
        return Errors(saying.person, *counts)


def fewest_edits(right: Choices, heard: Sequence[str]) -> int:
    """The edit distance from `heard` to the nearest way of saying `right`."""
    said, places = np.array(heard, np.str_), np.arange(len(heard) + 1)

    def after(row: np.ndarray, way: Sequence[str]) -> np.ndarray:
        for item in way:
            row = np.minimum(row + 1, np.append(row[0] + 1, row[:-1] + (said != item)))
            row = np.minimum.accumulate(row - places) + places  # insertions
        return row

    row = places
    for ways in right:
        row = np.min([after(row, way) for way in ways], axis=0)
    return int(row[-1])
