"""Any language with a lexicon of words."""

import re
from functools import cached_property

from aphasia_dist.corpus.words import plain_words
from aphasia_dist.pronouncing.frequencies import lexicon_words
from aphasia_dist.pronouncing.letter_to_sound import LetterToSound
from aphasia_dist.pronouncing.number_words import whole_number
from aphasia_dist.pronouncing.pronouncer import Pronouncer, Pronunciation
from aphasia_dist.pronouncing.text import sentence_words

MAX_UNSPACED_WORD = 20  # characters

# Thai, Lao, Myanmar, Khmer, kana and Chinese characters.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


class WordPronouncer(Pronouncer):
    def tokens(self, text: str) -> list[str]:
        return [token for written in text.split() for token in self.word_tokens(written)]

    def word_tokens(self, written: str) -> list[str]:
        """A word is cut at hyphens and other signs, unless it is listed with them."""
        for word in plain_words(written):
            for form in (word, word.strip("'")):
                if form in self.lexicon:
                    return [form]
            written = whole_number(word, self.language) or written
        return [part for word in sentence_words(written) for part in self._cut(word)]

    def vocabulary(self) -> dict[str, float]:
        return lexicon_words(self.language, self.lexicon)

    def guess(self, token: str) -> Pronunciation:
        return self.letter_to_sound.guess(token)

    @cached_property
    def letter_to_sound(self) -> LetterToSound:
        return LetterToSound(self.lexicon)

    def _cut(self, word: str) -> list[str]:
        """Text of a script without spaces, as the longest listed words from the left."""
        if not _UNSPACED.search(word):
            return [word]
        parts, start, unknown = [], 0, ""
        while start < len(word):
            beginnings = (word[start : start + n] for n in range(MAX_UNSPACED_WORD, 0, -1))
            if known := next(filter(self.lexicon.__contains__, beginnings), ""):
                parts += [unknown, known]
            unknown = "" if known else unknown + word[start]
            start += len(known) or 1
        return list(filter(None, [*parts, unknown]))
