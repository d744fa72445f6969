"""A transcript's utterance as it is scored, and a recognizer's text likewise."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from aphasia_dist.corpus.records import WordError
from aphasia_dist.corpus.respelling import respelled
from aphasia_dist.corpus.words import UNINTELLIGIBLE
from aphasia_dist.metrics.alignment import WILDCARD
from aphasia_dist.metrics.normaliser import normalised_words, words_and_origins
from aphasia_dist.metrics.survival import PARAPHASIAS, Paraphasia

_LAST_LATIN_LETTER = "\u024f"


@dataclass(frozen=True, slots=True)
class Reference:
    words: list[str]  # with a wildcard for what the transcriber could not make out
    paraphasias: list[Paraphasia]
    languages: Sequence[str]

    @classmethod
    def of(
        cls, text: str, errors: Sequence[WordError] = (), languages: Sequence[str] = ()
    ) -> Reference:
        words, origins = words_and_origins([respelled(each, languages) for each in text.split()])
        words = [WILDCARD if word in UNINTELLIGIBLE else word for word in words]
        found: dict[tuple[int, int], Paraphasia] = {}  # a word with two codes is one paraphasia
        for error in errors:
            first, stop = bisect_left(origins, error.first), bisect_left(origins, error.stop)
            target = heard_words(error.target or "", languages)
            said = words[first:stop]
            # Respelled, some errors equal their target, and no text could tell them from it.
            if paraphasia_kind(error.code) and said and said != target and WILDCARD not in said:
                found.setdefault((first, stop), Paraphasia(error.code, first, stop, tuple(target)))
        return cls(words, list(found.values()), languages)

    @property
    def is_english(self) -> bool:
        """Where no language is named, all that is written in Latin letters is taken to be."""
        if self.languages:
            return self.languages[0] == "eng"
        return not self.words or any(word[0] <= _LAST_LATIN_LETTER for word in self.words)


def heard_words(text: str, languages: Sequence[str] = ()) -> list[str]:
    """A hypothesis's `xxx` is no word, and no wildcard either."""
    words = normalised_words(respelled(text, languages))
    return [word for word in words if word not in UNINTELLIGIBLE]


def paraphasia_kind(code: str) -> str | None:
    return PARAPHASIAS.get(code.partition(":")[0].partition("-")[0].strip())
