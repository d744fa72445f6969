"""A lexicon file as pronunciations in bare phones, from which a recognizer takes its phone set."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.arpabet import ARPABET
from aphasia_dist.pronouncing.entries import Entries, cmudict_path, read_entries
from aphasia_dist.pronouncing.pronouncer import Pronunciation, Pronunciations

MAX_PHONES = 200
MAX_PHONE_LETTERS = 5
MAX_WORD_PHONES = 100
MAX_TITLES = 5
MIN_TO_COMPARE = 20  # entries, among which an odd one stands out
MARKED_SHARE = 0.8  # of words with a digit, from which digits are tone or stress, not X-SAMPA

_NOT_A_WORD = re.compile(r"<.*>|\[.*\]|\+\+.*\+\+|!sil|#.*|.* .*")
_NOT_SPEECH = re.compile(r"sil|spn|nsn|lau|<.*>|\+.*\+", re.IGNORECASE)
# IPA's stress, tone and syllable marks, the slashes around a word, and X-SAMPA's stress.
_MARKS = re.compile(r"[ˈˌ˥˦˧˨˩⁰¹²³⁴⁵⁶⁷⁸⁹]|^[/\[%]+|[/\]]+$|^[.‿-]$")
_TONE_DIGITS = re.compile(r"_?\d+$")


@cache
def cmudict() -> Pronunciations:
    return _by_word(read_entries(cmudict_path()))


def read_lexicon(path: Path) -> Pronunciations:
    """Without marks of stress and tone, phrases, and Kaldi's entries for silence and noise."""
    entries = [
        (number, word, names)
        for number, word, names in _without_titles(read_entries(path))
        if not _NOT_A_WORD.fullmatch(word) and not all(map(_NOT_SPEECH.fullmatch, names))
    ]
    bare = _bare_phones(path, entries)
    entries = [(n, word, list(filter(None, map(bare.get, names)))) for n, word, names in entries]
    _check(path, entries)
    return _by_word(entries)


def _by_word(entries: Entries) -> Pronunciations:
    lexicon: dict[str, list[Pronunciation]] = {}
    for _, word, names in entries:
        ways = lexicon.setdefault(word, [])
        if tuple(names) not in ways:
            ways.append(tuple(names))
    return lexicon


def _is_too_long(name: str) -> bool:
    return sum(unicodedata.category(c) in ("Ll", "Lu", "Lo") for c in name) > MAX_PHONE_LETTERS


def _without_titles(entries: Entries) -> Entries:
    """A title reads as a word and its phones, but those are long, or no other word has any."""
    if entries[0][0] > 1 or len(entries) < MIN_TO_COMPARE:
        return entries

    def roughly(names: Iterable[str]) -> set[str]:
        return {name.lower().rstrip("0123456789") for name in names}

    later = roughly({name for *_, names in entries[MAX_TITLES:] for name in names})
    for place, (*_, names) in enumerate(entries[:MAX_TITLES]):
        if not (later.isdisjoint(roughly(names)) or any(map(_is_too_long, names))):
            return entries[place:]
    return entries


def _bare_phones(path: Path, entries: Entries) -> dict[str, str]:
    """The phone that each name stands for: empty for a mark alone."""
    words_with = defaultdict(set)
    for _, word, names in entries:
        for name in names:
            words_with[name].add(word)

    def words_of(names: Iterable[str]) -> set[str]:
        return set().union(*map(words_with.__getitem__, names))

    bare = {name: _MARKS.sub("", unicodedata.normalize("NFC", name)) for name in words_with}
    word_count = len(words_of(bare))
    with_digits = words_of(name for name in bare if _TONE_DIGITS.search(bare[name]))
    if len(with_digits) >= MARKED_SHARE * word_count:
        bare = {name: _TONE_DIGITS.sub("", phone) for name, phone in bare.items()}
    # Every ARPAbet vowel has two letters, so no lexicon in IPA or X-SAMPA passes for it.
    arpabet = {name: phone.upper().rstrip("012") for name, phone in bare.items()}
    others = {name for name in bare if bare[name] and arpabet[name] not in ARPABET}
    if len(words_of(others)) == 1 and word_count >= MIN_TO_COMPARE:
        number = next(number for number, _, names in entries if min(others) in names)
        raise UserError(f"{path}:{number}: {min(others)[:30]!r} is not ARPAbet, as all else is")
    return bare if others else arpabet


def _check(path: Path, entries: Entries) -> None:
    if not entries:
        raise UserError(f"{path} holds no words but silence and noise")
    counts = Counter(name for *_, names in entries for name in names)
    unfit = {name for name in counts if _is_too_long(name) or name.startswith(("<", "#"))}
    for number, _, names in entries:
        if not 0 < len(names) <= MAX_WORD_PHONES:
            raise UserError(f"{path}:{number}: a word needs 1 to {MAX_WORD_PHONES} phones")
        if wrong := unfit.intersection(names):
            raise UserError(
                f"{path}:{number}: {min(wrong)[:30]!r} is no phone: a line holds a word and then "
                f"its phones, with spaces between, each of {MAX_PHONE_LETTERS} letters at most"
            )
    if len(counts) > MAX_PHONES:
        rarest = counts.most_common()[-1][0]
        number = next(number for number, _, names in entries if rarest in names)
        raise UserError(
            f"{path} has {len(counts):,} phones, over the limit of {MAX_PHONES}: put spaces "
            f"between phones, and merge rare ones such as '{rarest}' in line {number}"
        )
    if all(len(names) == 1 for *_, names in entries) and any(len(w) > 3 for _, w, _ in entries):
        raise UserError(f"{path}:{entries[0][0]}: put spaces between the phones of each word")
