"""Which letters of a lexicon's words say which phones. A letter says none, one or two."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

ROUNDS = 5
# Unchecked, estimation lets one letter say two phones while its neighbour says none.
PAIR_WEIGHT = 0.3

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def sound_count(phone_count: int) -> int:
    """A sound is `first * (phone_count + 1) + last`, with phones from 1 and 0 for none."""
    return (phone_count + 1) ** 2


def align_letters(
    words: Sequence[tuple[list[int], list[int]]], letter_count: int, phone_count: int
) -> list[Ints]:
    """For each length of word, its (words, letters) array of `letter * sound_count + sound`.

    The chance that a letter says a sound is found by expectation-maximisation.
    """
    by_shape = defaultdict(list)
    for letters, phones in words:
        by_shape[len(letters), len(phones)].append(letters + phones)
    sounds = sound_count(phone_count)
    groups = []
    for (length, _), rows in sorted(by_shape.items()):
        table = np.array(rows)
        groups.append((table[:, :length].T * sounds, _sounds(table[:, length:].T, phone_count)))
    weight = np.where(np.arange(sounds) > phone_count, PAIR_WEIGHT, 1)
    chance = np.tile(weight**3, letter_count)
    for _ in range(ROUNDS):
        counts = np.full(chance.shape, 1e-9)
        for letters, said in groups:
            step = 1 + letters.shape[1] // 500  # a sample of a common shape is enough
            _count(letters[:, ::step], said[..., ::step], chance, counts, step)
        by_letter = counts.reshape(letter_count, sounds)
        chance = (weight * by_letter / by_letter.sum(1, keepdims=True)).ravel()
    return [_best_path(letters, said, np.log(chance)) for letters, said in groups]


def _sounds(phones: Ints, phone_count: int) -> Ints:
    """(3, phones + 1, words): the sound of 0, 1 or 2 phones that ends after so many phones."""
    said = np.zeros((3, len(phones) + 1, phones.shape[1]), np.int64)
    said[1, 1:] = phones
    said[2, 2:] = phones[:-1] * (phone_count + 1) + phones[1:]
    return said


def _count(letters: Ints, said: Ints, chance: Floats, counts: Floats, times: int) -> None:
    """Add how often each letter is expected to say each sound, by forward-backward."""
    pairs = letters[:, None, None] + said  # (letters, 3, phones + 1, words)
    chances, ends = chance[pairs], said.shape[1]
    forward, backward = np.zeros((2, len(letters) + 1, *said.shape[1:]))
    forward[0, 0] = backward[-1, -1] = 1
    for i in range(len(letters)):
        for n in range(3):
            forward[i + 1, n:] += forward[i, : ends - n] * chances[i, n, n:]
            backward[-i - 2, : ends - n] += backward[-i - 1, n:] * chances[-i - 1, n, n:]
    scale = times / (forward[-1, -1] + 1e-300)
    for n in range(3):
        expected = forward[:-1, : ends - n] * chances[:, n, n:] * backward[1:, n:] * scale
        np.add.at(counts, pairs[:, n, n:].ravel(), expected.ravel())


def _best_path(letters: Ints, said: Ints, scores: Floats) -> Ints:
    _, ends, count = said.shape
    best = np.full((ends, count), -np.inf)
    best[0] = 0
    choices = []
    for letter in letters:
        options = np.full(said.shape, -np.inf)
        for n in range(3):
            options[n, n:] = best[: ends - n] + scores[letter + said[n, n:]]
        # Rounded, so that a tie, as in `ll`, always goes the same way.
        choices.append(options.round(6).argmax(0))
        best = options.max(0)
    path, end, word = letters.copy(), np.full(count, ends - 1), np.arange(count)
    for i in reversed(range(len(letters))):
        taken = choices[i][end, word]
        path[i] += said[taken, end, word]
        end -= taken
    return path.T
