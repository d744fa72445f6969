"""Reading a trained GMM-HMM: its alignments, its tied states and its likelihoods."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.hybrid.tied_states import POSITIONS, TiedStates
from aphasia_dist.phones.feature_parts import GMM_FEATURES, Part
from aphasia_dist.phones.gmm_training import FINAL, FINAL_TREE

UNALIGNED = -1
States = NDArray[np.int16]


@dataclass(frozen=True)
class Gmm:
    folder: Path

    def alignments(self, part: Part) -> States:
        """(frames,): each one's state. An utterance that failed is `UNALIGNED` throughout."""
        firsts = part.first_frames
        states = np.full(firsts[-1], UNALIGNED, np.int16)
        for line in (self.folder / f"{part.key}.states").read_text().splitlines():
            index, _, listed = line.partition(" ")
            states[firsts[int(index)] : firsts[int(index) + 1]] = np.fromstring(listed, sep=" ")
        return states

    def tied_states(self, unit_count: int, alignments: Iterable[States]) -> TiedStates:
        """Counted in the `alignments` of its training parts."""
        contexts = read_tree((self.folder / FINAL_TREE).read_text(), unit_count)
        frames, visits = np.zeros((2, contexts.max() + 1), np.int64)
        for states in alignments:
            states = states[states != UNALIGNED]
            np.add.at(frames, states, 1)
            np.add.at(visits, states[np.diff(states, prepend=UNALIGNED) != 0], 1)
        return TiedStates(contexts, frames, visits)

    def log_likelihoods(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """(frames, 39) to (frames, states)."""
        constants, weights, firsts = self._gaussians
        scores = constants + np.hstack([features, -0.5 * features**2]) @ weights
        peaks = scores.max(1, keepdims=True)
        likelihoods = np.exp(np.maximum(scores - peaks, -80))
        return (np.log(np.add.reduceat(likelihoods, firsts, axis=1)) + peaks).astype(np.float32)

    @cached_property
    def _gaussians(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int64]]:
        text = (self.folder / FINAL).read_text()
        constants, means, precisions = (
            [
                np.array(each.split(), np.float32)
                for each in re.findall(rf"<{tag}>\s*\[([^]]*)", text)
            ]
            for tag in ("GCONSTS", "MEANS_INVVARS", "INV_VARS")
        )
        weights = [np.concatenate(each).reshape(-1, GMM_FEATURES) for each in (means, precisions)]
        firsts = np.cumsum([0, *map(len, constants[:-1])])
        return np.concatenate(constants), np.hstack(weights).T, firsts


def read_tree(text: str, unit_count: int) -> States:
    """The state for each (left, unit, right, position), from Kaldi's `ContextDependency`."""
    contexts = np.zeros((unit_count,) * 3 + (POSITIONS,), np.int16)
    asked = dict.fromkeys("012", np.arange(1, unit_count + 1)) | {"-1": np.arange(POSITIONS)}
    _fill(contexts, iter(text.partition("ToPdf")[2].split()), asked)
    return contexts


def _fill(contexts: States, words: Iterator[str], reaching: dict[str, NDArray[np.int64]]) -> None:
    """Read one node. `reaching` has, for each of the tree's keys, the values that lead to it."""
    kind = next(words)
    if kind == "CE":  # a leaf
        left, unit, right, position = reaching.values()
        contexts[np.ix_(left - 1, unit - 1, right - 1, position)] = int(next(words))
    elif kind != "NULL":
        key, size = next(words), next(words)
        if kind == "SE":  # is the value in a set? `size` is its opening bracket
            is_in = np.isin(reaching[key], [int(each) for each in iter(words.__next__, "]")])
            branches = [is_in, ~is_in]
        else:  # a table, with a branch for each value
            branches = [reaching[key] == value for value in range(int(size))]
        next(words)
        for taken in branches:
            _fill(contexts, words, reaching | {key: reaching[key][taken]})
        next(words)
