"""The spelling of words: lower case, without punctuation or CHAT's marks."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

UNINTELLIGIBLE = frozenset({"xxx", "yyy", "www"})
UNKNOWN_TARGET = "x@n"

# Events, the other speaker's words, omitted words, linkers and terminators.
_NOT_SPOKEN = re.compile(r"&[=*{}]|0+(?![.,:]?\d)|\+")
_PAUSE = re.compile(r"\([\d:]*[.,…][\d.]*\)\W*$")
# Quotation marks, and marks of overlap and voice, may stand before any of those.
_OPENING_MARKS = re.compile(r"(?:[⌈⌉⌊⌋]\d?|[^\w&+(↫@$'’])*")
_OLDER_UNINTELLIGIBLE = ("xx", "yy")
# Marks of overlap, stress, yawning and laughter that Unicode takes for letters or digits.
_LETTER_LIKE_MARKS = re.compile(r"[⌈⌉⌊⌋]\d?|[ˈˌΫἩ]")
_WORD_BREAKS = re.compile(r"[+_,]")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)+")  # not CHAT, but 3.5 must not become 35
_COMPOUND_JOINTS = re.compile(r"(?<=[^\W_])[+_](?=[^\W_])")
_FORM_MARKER = re.compile(r"[@$].*")
_UNSPOKEN_LETTERS = re.compile(r"\([^()]*\)")
_REPEATED_SEGMENT = re.compile(r"↫([^↫]*)↫")


class Word(NamedTuple):
    """What one CHAT word adds to an utterance. A compound adds each of its parts."""

    said: tuple[str, ...] = ()
    meant: tuple[str, ...] = ()
    is_unintelligible: bool = False


@lru_cache(maxsize=2**16)
def read_chat_word(token: str) -> Word:
    token = _OPENING_MARKS.sub("", token, count=1)
    if _NOT_SPOKEN.match(token) or _PAUSE.match(token):
        return Word()
    if _NUMBER.fullmatch(token):
        return Word((token,), (token,))
    if token == UNKNOWN_TARGET:
        return Word(said=("x",))
    form = _FORM_MARKER.sub("", token)
    if form.startswith("&"):  # a filler, fragment or non-word
        return Word(said=_spell(form))
    stutters = _spell("_".join(_REPEATED_SEGMENT.findall(form)).replace("-", "_"))
    form = _REPEATED_SEGMENT.sub("", form)
    meant = _spell(form)
    if UNINTELLIGIBLE.intersection(meant) or form in _OLDER_UNINTELLIGIBLE:
        return Word(is_unintelligible=True)
    return Word(stutters + _spell(_UNSPOKEN_LETTERS.sub("", form)), meant)


@lru_cache(maxsize=2**16)
def read_counted_word(token: str) -> Word:
    """As CLAN counts it: a compound is one word, and so is an unknown target."""
    if token == UNKNOWN_TARGET:
        return Word(meant=(token,))
    return read_chat_word(_COMPOUND_JOINTS.sub("-", token))


def takes_no_codes(token: str) -> bool:
    """A code after a pause or a comma is on the word before that."""
    return token in (",", ";", "‡", "„") or bool(_PAUSE.match(token))


def plain_words(text: str) -> list[str]:
    """The words of text that has no CHAT codes. Punctuation inside a word stays, as in 3.5."""
    return [word for token in text.split() if (word := _trim(token))]


def _spell(form: str) -> tuple[str, ...]:
    parts = _WORD_BREAKS.split(_lower(_LETTER_LIKE_MARKS.sub("", form)))
    kept = ("".join(c for c in part if _spells(c) or c in "'-") for part in parts)
    return tuple(word.strip("-") for word in kept if word.strip("'-"))


@lru_cache(maxsize=2**16)
def _trim(token: str) -> str:
    word = _lower(token)
    punctuation = "".join(c for c in set(word) if unicodedata.category(c)[0] == "P" and c != "'")
    word = word.strip(punctuation)
    return word if word.strip("'") else ""


def _lower(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower()).replace("’", "'")


def _spells(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"
