"""English in ARPAbet: CMUdict, or a user's lexicon with CMUdict behind it."""

from functools import cached_property

from aphasia_dist.pronouncing.arpabet import ARPABET, from_ipa
from aphasia_dist.pronouncing.frequencies import general_words
from aphasia_dist.pronouncing.letter_to_sound import LetterToSound
from aphasia_dist.pronouncing.lexicon_file import cmudict
from aphasia_dist.pronouncing.pronouncer import Pronunciation, Pronunciations
from aphasia_dist.pronouncing.words import WordPronouncer


class EnglishPronouncer(WordPronouncer):
    def __init__(self, lexicon: Pronunciations) -> None:
        super().__init__("eng", lexicon)
        self.phones = tuple(sorted(ARPABET))

    def vocabulary(self) -> dict[str, float]:
        if self.lexicon.keys() == cmudict().keys():
            return general_words("en", self.lexicon)
        return super().vocabulary()

    def guess(self, token: str) -> Pronunciation:
        return self._known(token) or from_ipa(token) or super().guess(token)

    def _known(self, word: str) -> Pronunciation:
        return (self.lexicon.get(word) or cmudict().get(word) or [()])[0]

    @cached_property
    def _letter_to_sound(self) -> LetterToSound:
        return LetterToSound(cmudict())
