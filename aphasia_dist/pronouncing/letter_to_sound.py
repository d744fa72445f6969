"""Guessing phones from spelling, by an n-gram over pairs of a letter and its sound.

It is the joint-sequence model of Bisani and Ney (2008), learnt from the lexicon that it extends.
"""

import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.digests import digest_of
from aphasia_dist.files import cached_file
from aphasia_dist.pronouncing.letter_alignment import Floats, align_letters, sound_count
from aphasia_dist.pronouncing.pronouncer import Pronunciation, Pronunciations, phones_of

FORMAT = 1
ORDER, DISCOUNT, BEAM = 6, 0.85, 20
MAX_LETTERS = 40  # in a word
MAX_ALPHABET = 300  # a script with more does not spell sounds
MAX_EXAMPLES = 200_000
CACHED_FROM = 10_000  # examples; fewer are learnt in a moment

Keys = NDArray[np.uint64]
_EDGE = np.uint64(2**40)  # before and after a word
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _letters(word: str) -> str:
    """Accents and the parts of a Hangul syllable are letters of their own."""
    return unicodedata.normalize("NFD", word)


def _extended(keys: Keys, pairs: Keys) -> Keys:
    """The 64-bit hash of a sequence, from that of all but its last pair."""
    return (keys + pairs + np.uint64(1)) * _MULTIPLIER


class LetterToSound:
    def __init__(self, lexicon: Pronunciations) -> None:
        spelled = ((_letters(word), ways) for word, ways in sorted(lexicon.items()))
        examples = [
            (letters, way)
            for letters, ways in spelled
            for way in ways
            if len(way) / 2 <= len(letters) <= MAX_LETTERS
        ]
        examples = examples[:: 1 + len(examples) // MAX_EXAMPLES]
        alphabet = sorted(set("".join(letters for letters, _ in examples)))
        self.alphabet = {c: i for i, c in enumerate(alphabet) if len(alphabet) <= MAX_ALPHABET}
        self.phones = ["", *sorted(phones_of(lexicon))]
        self.sounds = sound_count(len(self.phones) - 1)
        if self.alphabet and len(examples) < CACHED_FROM:
            self.tables = self._learn(examples)
        elif self.alphabet:

            def write(path: Path) -> None:
                with path.open("wb") as file:
                    np.savez(file, allow_pickle=False, **self._learn(examples))

            name = f"letter-to-sound-{digest_of(FORMAT, self.phones, examples)}.npz"
            with np.load(cached_file(name, write)) as arrays:
                self.tables = dict(arrays)

    def guess(self, word: str) -> Pronunciation:
        """Empty if the word has a letter that the lexicon lacks. Unknown accents are dropped."""
        letters = [
            c for c in _letters(word) if c in self.alphabet or unicodedata.category(c)[0] in "LN"
        ]
        if not 0 < len(letters) <= MAX_LETTERS or not self.alphabet.keys() >= set(letters):
            return ()
        pairs = self.tables["pairs"]
        steps = [pairs[pairs // self.sounds == self.alphabet[letter]] for letter in letters]
        paths, scores = np.full((1, ORDER - 1), _EDGE), np.zeros(1)
        for choices in (*steps, np.array([_EDGE])):
            extended = scores[:, None] + np.log(self._chances(paths, choices))
            best = np.argsort(-extended.ravel(), kind="stable")[:BEAM]
            paths = np.column_stack([paths[best // len(choices)], choices[best % len(choices)]])
            scores = extended.ravel()[best]
        return next(filter(None, map(self._said, paths)), ())

    def _said(self, path: Keys) -> Pronunciation:
        sounds = (divmod(int(pair) % self.sounds, len(self.phones)) for pair in path[path != _EDGE])
        return tuple(self.phones[phone] for sound in sounds for phone in sound if phone)

    def _chances(self, paths: Keys, choices: Keys) -> Floats:
        """(paths, choices), by interpolated Kneser-Ney."""
        chances = np.full((len(paths), len(choices)), 1 / len(self.tables["pairs"]))
        for n in range(ORDER):
            histories = np.zeros(len(paths), np.uint64)
            for column in paths.T[paths.shape[1] - n :]:
                histories = _extended(histories, column)
            chances *= self._look_up(f"backoff{n}", histories, 1)[:, None]
            chances += self._look_up(f"share{n}", _extended(histories[:, None], choices), 0)
        return chances

    def _look_up(self, name: str, keys: Keys, default: float) -> Floats:
        known = self.tables[f"{name}_keys"]
        places = np.searchsorted(known, keys) % len(known)
        return np.where(known[places] == keys, self.tables[name][places], default)

    def _learn(self, examples: list[tuple[str, Pronunciation]]) -> dict[str, NDArray[Any]]:
        number = {phone: i for i, phone in enumerate(self.phones)}
        words = [([self.alphabet[c] for c in w], [number[p] for p in way]) for w, way in examples]
        aligned = align_letters(words, len(self.alphabet), len(self.phones) - 1)
        padded = (np.pad(a, ((0, 0), (ORDER - 1, 1)), constant_values=_EDGE) for a in aligned)
        windows = (np.lib.stride_tricks.sliding_window_view(each, ORDER, 1) for each in padded)
        ngrams = np.concatenate([each.reshape(-1, ORDER) for each in windows]).astype(np.uint64)
        tables = {"pairs": np.unique(ngrams[:, -1])}
        for n in reversed(range(ORDER)):
            histories = np.zeros(len(ngrams), np.uint64)
            for column in ngrams.T[:-1]:
                histories = _extended(histories, column)
            keys, first, counts = np.unique(
                _extended(histories, ngrams[:, -1]), return_index=True, return_counts=True
            )
            history_keys, history = np.unique(histories[first], return_inverse=True)
            totals = np.bincount(history, counts)
            tables |= {
                f"share{n}_keys": keys,
                f"share{n}": ((counts - DISCOUNT) / totals[history]).astype(np.float32),
                f"backoff{n}_keys": history_keys,
                f"backoff{n}": (DISCOUNT * np.bincount(history) / totals).astype(np.float32),
            }
            ngrams = ngrams[first, 1:]  # a lower order counts the contexts, not the occurrences
        return tables
