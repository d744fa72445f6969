"""Cantonese: toneless syllables, from Chinese characters by pycantonese or from Jyutping."""

import re
import unicodedata
from functools import lru_cache
from types import ModuleType

from aphasia_dist.extras import require
from aphasia_dist.pronouncing.jyutping import (
    CHARACTERS,
    is_syllable,
    syllable_phones,
    without_tones,
)
from aphasia_dist.pronouncing.pronouncer import Pronouncer, Pronunciation, Pronunciations
from aphasia_dist.pronouncing.text import sentence_words

FOREIGN = "@s"  # CHAT's mark, kept on English `go` and `sing`, which would pass for syllables

_RUN = re.compile(f"([{CHARACTERS}]+)|([^{CHARACTERS}]+)")
# Transcribers cut words in different ways, which must not change a character's reading.
_INNER_SPACE = re.compile(f"(?<=[{CHARACTERS}]) +(?=[{CHARACTERS}])")


class CantonesePronouncer(Pronouncer):
    token_name = "syllable"

    def __init__(self, syllables: Pronunciations) -> None:
        super().__init__("yue", syllables)
        # A lexicon with phones of its own leaves nothing to guess from.
        self._is_standard = all(ways[0] == syllable_phones(s) for s, ways in syllables.items())

    def tokens(self, text: str) -> list[str]:
        """An English word, or a character with no reading, stays as a token that is not listed."""
        words = sentence_words(_INNER_SPACE.sub("", unicodedata.normalize("NFKC", text)))
        runs = [run for word in words for run in _RUN.findall(word)]
        has_tones = any(characters or without_tones(letters) for characters, letters in runs)
        if not has_tones and 2 * sum(map(is_syllable, words)) > len(words):
            return words  # Jyutping without tones
        tokens: list[str] = []
        for characters, letters in runs:
            if characters:
                tokens += _read(characters)
            else:
                foreign = letters + FOREIGN if is_syllable(letters) else letters
                tokens += without_tones(letters) or [foreign]
        return tokens

    def vocabulary(self) -> dict[str, float]:
        return dict.fromkeys(sorted(self.lexicon), 1 / len(self.lexicon))

    def guess(self, token: str) -> Pronunciation:
        """A well-formed syllable that no character has, as in a paraphasia."""
        return syllable_phones(token) if self._is_standard else ()


def standard_syllables() -> Pronunciations:
    """Every syllable of pycantonese's dictionary, which is rime-cantonese."""
    _pycantonese()
    from pycantonese.data.rime_cantonese import CHARS_TO_JYUTPING

    written = set(re.findall("[a-z]+", " ".join(CHARS_TO_JYUTPING.values())))
    return {each: [syllable_phones(each)] for each in sorted(filter(is_syllable, written))}


def syllable_lexicon(lexicon: Pronunciations) -> Pronunciations:
    """A lexicon of Jyutping syllables, with their tones merged. Empty for any other lexicon."""
    merged: dict[str, list[Pronunciation]] = {}
    for word, ways in lexicon.items():
        if not is_syllable(syllable := word.rstrip("123456")):
            return {}
        merged[syllable] = list(dict.fromkeys([*merged.get(syllable, []), *ways]))
    return merged


def _pycantonese() -> ModuleType:
    require("pycantonese", extra="cantonese", purpose="reading Cantonese")
    import pycantonese  # slow to import

    return pycantonese


@lru_cache(maxsize=2**16)
def _read(characters: str) -> tuple[str, ...]:
    syllables: list[str] = []
    for word, reading in _pycantonese().characters_to_jyutping(characters):
        if reading:
            syllables += re.findall("[a-z]+", reading)
        elif len(word) == 1:
            syllables.append(word)
        else:
            syllables += (syllable for character in word for syllable in _read(character))
    return tuple(syllables)
