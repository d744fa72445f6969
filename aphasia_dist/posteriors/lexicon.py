"""From words to sequences of a network's units."""

from collections.abc import Iterable
from itertools import islice, product
from pathlib import Path

from aphasia_dist.acoustic.units import Units
from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.entries import cmudict_path, read_entries
from aphasia_dist.pronouncing.pronouncer import Pronouncer, Pronunciation

MAX_WAYS = 4

Lexicon = dict[str, list[tuple[int, ...]]]


def build_lexicon(words: Iterable[str], units: Units, path: Path | None) -> Lexicon:
    """The ways of saying each of `words`. A word that the units cannot write is left out.

    Without a lexicon file, a phone recognizer has its own. For other networks, ARPAbet phones come
    from CMUdict and other units spell the word.
    """
    folded = {name.casefold(): i for i, name in enumerate(units.names)}
    exact = {name: i for i, name in enumerate(units.names)}

    def find(name: str) -> int | None:
        # A stress mark is dropped unless the units have it.
        bare = name.casefold().rstrip("012")
        index = exact.get(name, folded.get(name.casefold(), folded.get(bare)))
        return None if index in (units.blank, units.delimiter) else index

    wanted = set(words)
    lexicon: Lexicon = {}
    if path is None and units.pronouncer:
        for word in sorted(wanted):
            for way in _ways(word, units.pronouncer):
                _add(lexicon, word, tuple(map(exact.get, way)))
        return lexicon
    if path is None and not {"aa", "iy", "sh"} <= folded.keys():
        if {"ə", "ʃ"} <= folded.keys():
            raise UserError("the recognizer's units are IPA phones: give a --lexicon in them")
        for word in sorted(wanted):
            spelling = units.encode(word) if units.encode else map(find, word)
            _add(lexicon, word, tuple(spelling))
        return lexicon
    for number, word, names in read_entries(path or cmudict_path()):
        if word in wanted:
            indices = tuple(map(find, names))
            if path and None in indices:
                unknown = names[indices.index(None)]
                raise UserError(f"{path}:{number}: the recognizer has no unit '{unknown}'")
            _add(lexicon, word, indices)
    return lexicon


def _ways(word: str, pronouncer: Pronouncer) -> list[Pronunciation]:
    """A transcript's word may be several tokens, as a Cantonese one is several syllables."""
    parts = map(pronouncer.pronunciations, pronouncer.tokens(word))
    return pronouncer.listed(word) or [sum(way, ()) for way in islice(product(*parts), MAX_WAYS)]


def _add(lexicon: Lexicon, word: str, indices: tuple[int | None, ...]) -> None:
    known = tuple(index for index in indices if index is not None)
    if indices and known == indices and known not in lexicon.get(word, []):
        lexicon.setdefault(word, []).append(known)
