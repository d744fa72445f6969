"""The one spelling in which references and hypotheses are compared.

Case and punctuation go, and numbers become words. Fillers, repetitions and fragments stay.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from aphasia_dist.pronouncing.number_words import with_numbers_spelled

FILLERS = frozenset({"ah", "eh", "er", "erm", "hm", "mm", "uh", "um"})

# Transcribers and recognizers spell these sounds as they please.
_FILLER_SPELLINGS = {
    "um": "u+h*m+",
    "uh": "u+h+",
    "ah": "a+h+",
    "eh": "e+h+",
    "erm": "e+r+m+",
    "hm": "h+m+",
    "mm": "mm+",
    "mhm": "m+hm+",
}
_FILLER = re.compile("|".join(f"(?P<{name}>{form})" for name, form in _FILLER_SPELLINGS.items()))
_SAME_WORD = {"mr": "mister", "mrs": "missus", "ok": "okay"}
_SAME_TOKEN = {"&": "and", "dr.": "doctor"}  # a bare `dr` may be a fragment
# Yes, no and alarm: split at the hyphen, they would count as fillers.
_ONE_WORD = re.compile(r"\b(uh(?=-(?:huh|uh|oh)\b)|mm?(?=-hmm?\b))-")
_INITIALS = re.compile(r"\b(?:[a-z]\.){2,}")
_APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼ`´", "'"))
_GROUP_OF_DIGITS = frozenset({"hundred", "thousand"})
_UNDER_A_HUNDRED = re.compile(
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|forty"
    "|(thir|four|fif|six|seven|eigh|nine)(teen|ty)"
)
# Chinese and Japanese have no spaces, so each character is scored as a word.
_UNSPACED = re.compile("[\u3041-\u3096\u30a1-\u30fa\u3400-\u9fff\U00020000-\U000323af]")


def normalised_words(text: str) -> list[str]:
    return words_and_origins(text.split())[0]


def words_and_origins(tokens: Sequence[str]) -> tuple[list[str], list[int]]:
    """The normalised words, and the position of the token that each one came from."""
    spelled = list(map(token_words, tokens))
    words = [word for each in spelled for word in each]
    origins = [origin for origin, each in enumerate(spelled) for _ in each]
    if _GROUP_OF_DIGITS.isdisjoint(words):
        return words, origins
    kept = [place for place in range(len(words)) if not _is_and_in_number(words, place)]
    return [words[place] for place in kept], [origins[place] for place in kept]


@lru_cache(maxsize=2**17)
def token_words(token: str) -> tuple[str, ...]:
    """The words of one token of text: none for a dash, and two for `21`."""
    token = _SAME_TOKEN.get(token.lower(), token)
    text = unicodedata.normalize("NFKC", token.translate(_APOSTROPHES)).lower()
    text = _INITIALS.sub(lambda initials: initials[0].replace(".", ""), text)
    text = _ONE_WORD.sub(r"\1", with_numbers_spelled(text))
    text = _UNSPACED.sub(r" \g<0> ", "".join(map(_letter_or_break, text)))
    return tuple(_one_spelling(word) for part in text.split() if (word := part.strip("'")))


def _is_and_in_number(words: list[str], place: int) -> bool:
    """Some say 105 with an `and` and some without, and the digits do not tell."""
    return (
        words[place] == "and"
        and 0 < place < len(words) - 1
        and words[place - 1] in _GROUP_OF_DIGITS
        and bool(_UNDER_A_HUNDRED.fullmatch(words[place + 1]))
    )


def _letter_or_break(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LMN" or character == "'":
        return character
    return "" if category == "Cf" else " "  # a soft hyphen does not end a word


def _one_spelling(word: str) -> str:
    filler = _FILLER.fullmatch(word)
    return str(filler.lastgroup) if filler else _SAME_WORD.get(word, word)
