"""Choosing the pronouncer of a language."""

from collections.abc import Iterable
from pathlib import Path

from aphasia_dist.corpus.languages import iso_code
from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.arpabet import ARPABET
from aphasia_dist.pronouncing.cantonese import (
    CantonesePronouncer,
    standard_syllables,
    syllable_lexicon,
)
from aphasia_dist.pronouncing.english import EnglishPronouncer
from aphasia_dist.pronouncing.jyutping import is_cantonese
from aphasia_dist.pronouncing.lexicon_file import cmudict, read_lexicon
from aphasia_dist.pronouncing.pronouncer import Pronouncer, Pronunciations, phones_of
from aphasia_dist.pronouncing.words import WordPronouncer


def pronouncer_for(language: str | None, lexicon: Path | None) -> Pronouncer:
    code = iso_code(language)
    if lexicon is None:
        if code == "yue":
            return CantonesePronouncer(standard_syllables())
        if code in ("eng", ""):
            return EnglishPronouncer(cmudict())
        raise UserError(
            f"only English (eng) and Cantonese (yue) have a lexicon built in: for '{code}', "
            "give a --lexicon with a word and its phones on each line"
        )
    entries = read_lexicon(lexicon)
    if code == "yue" and (syllables := syllable_lexicon(entries)):
        return CantonesePronouncer(syllables)
    if phones_of(entries) <= ARPABET and (code == "eng" or (not code and _is_english(entries))):
        return EnglishPronouncer(entries)
    return WordPronouncer(code, entries)


def guess_language(texts: Iterable[str]) -> str | None:
    """`yue` for Cantonese in Chinese characters or in Jyutping."""
    return "yue" if is_cantonese(" ".join(texts)) else None


def _is_english(entries: Pronunciations) -> bool:
    return 2 * len(entries.keys() & cmudict().keys()) > len(entries)
