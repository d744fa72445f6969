"""What a phone recognizer needs to know of a language."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import groupby

from aphasia_dist.corpus.records import Utterance
from aphasia_dist.pronouncing.spoken import LAUGHTER, spoken_words

__all__ = ["LAUGHTER", "SILENCE", "Pronouncer", "Pronunciation", "Pronunciations", "phones_of"]

SILENCE = "<sil>"

Pronunciation = tuple[str, ...]
Pronunciations = Mapping[str, list[Pronunciation]]


def phones_of(lexicon: Pronunciations) -> set[str]:
    return {phone for ways in lexicon.values() for way in ways for phone in way}


class Pronouncer(ABC):
    token_name = "word"

    def __init__(self, language: str, lexicon: Pronunciations) -> None:
        self.language = language  # ISO 639-3; empty if unknown
        self.lexicon = lexicon
        self.phones = tuple(sorted(phones_of(lexicon)))  # without silence and laughter
        self._guesses: dict[str, Pronunciation] = {}

    @abstractmethod
    def tokens(self, text: str) -> list[str]:
        """Plain text, or an utterance's `text`, as the language model's tokens."""

    @abstractmethod
    def vocabulary(self) -> dict[str, float]:
        """General tokens and their probabilities, which take nothing from a user's corpus."""

    @abstractmethod
    def guess(self, token: str) -> Pronunciation:
        """How a token that is not listed may be said. Empty if there is no telling."""

    def spoken(self, utterance: Utterance) -> list[str]:
        """All that was said, with fillers, fragments, non-words and laughter. `xxx` is left out."""
        tokens: list[str] = []
        for laughs, words in groupby(spoken_words(utterance), lambda word: word == LAUGHTER):
            tokens += [LAUGHTER] if laughs else self.tokens(" ".join(words))
        return tokens

    def listed(self, token: str) -> list[Pronunciation]:
        if token in (LAUGHTER, SILENCE):
            return [(token,)]
        return list(self.lexicon.get(token, ()))

    def pronunciations(self, token: str) -> list[Pronunciation]:
        """The lexicon's own, or else one guess, or else none."""
        if listed := self.listed(token):
            return listed
        if token not in self._guesses:
            guessed = self.guess(token)
            self._guesses[token] = guessed if set(guessed) <= set(self.phones) else ()
        return [self._guesses[token]] if self._guesses[token] else []

    def lexicon_text(self) -> str:
        """A lexicon file that gives this pronouncer again."""
        rows = ((word, way) for word in sorted(self.lexicon) for way in self.lexicon[word])
        return "word\tphones\n" + "".join(f"{word}\t{' '.join(way)}\n" for word, way in rows)
