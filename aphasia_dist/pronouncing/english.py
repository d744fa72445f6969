"""English in ARPAbet: CMUdict, or a user's lexicon with CMUdict behind it."""

import re
from functools import cached_property

from aphasia_dist.pronouncing.arpabet import ARPABET, from_consonants, from_ipa
from aphasia_dist.pronouncing.frequencies import general_words
from aphasia_dist.pronouncing.letter_to_sound import LetterToSound
from aphasia_dist.pronouncing.lexicon_file import cmudict
from aphasia_dist.pronouncing.number_words import with_numbers_spelled
from aphasia_dist.pronouncing.pronouncer import Pronunciation, Pronunciations
from aphasia_dist.pronouncing.text import plain_word, sentence_words, without_accents
from aphasia_dist.pronouncing.words import WordPronouncer

MIN_STEM = 3  # letters

# Without its hyphen, `st-` would be CMUdict's "street", and `b-` "bee".
_CONSONANT_FRAGMENT = re.compile("[b-df-hj-np-tv-xz]+-|y-")
_SIBILANTS = {"S", "Z", "SH", "ZH", "CH", "JH"}
_VOICELESS = {"P", "T", "K", "F", "TH"}


class EnglishPronouncer(WordPronouncer):
    def __init__(self, lexicon: Pronunciations, dictionary: Pronunciations | None = None) -> None:
        """Guesses come from `dictionary`, which is CMUdict unless it is given."""
        super().__init__("eng", lexicon)
        self.phones = tuple(sorted(ARPABET))
        self._dictionary = dictionary

    @property
    def dictionary(self) -> Pronunciations:
        return self._dictionary or cmudict()

    def tokens(self, text: str) -> list[str]:
        return super().tokens(with_numbers_spelled(plain_word(text)))

    def vocabulary(self) -> dict[str, float]:
        if self.lexicon.keys() == self.dictionary.keys():
            return general_words("en", self.lexicon)
        return super().vocabulary()

    def guess(self, token: str) -> Pronunciation:
        if _CONSONANT_FRAGMENT.fullmatch(token):
            return from_consonants(token)
        # Other endings, and compounds, are better left to letter-to-sound than to rules.
        word = without_accents(token)
        return self._known(word) or from_ipa(word) or self._with_s(word) or super().guess(word)

    def word_tokens(self, written: str) -> list[str]:
        if _CONSONANT_FRAGMENT.fullmatch(written):
            return [written]
        # `twenty-one` is listed, but must count as the same words as `twenty one`.
        if "-" in written and all(map(self.listed, parts := sentence_words(written))):
            return parts
        return super().word_tokens(written)

    @cached_property
    def letter_to_sound(self) -> LetterToSound:
        return LetterToSound(self.dictionary)

    def _known(self, word: str) -> Pronunciation:
        return (self.lexicon.get(word) or self.dictionary.get(word) or [()])[0]

    def _with_s(self, word: str) -> Pronunciation:
        """A plural, possessive or third person of a known word."""
        stem = re.sub("'s$|(?<!s)s$", "", word)
        if len(stem) < MIN_STEM or not (said := self._known(stem)):
            return ()
        if said[-1] in _SIBILANTS:
            return (*said, "IH", "Z")
        return (*said, "S" if said[-1] in _VOICELESS else "Z")
