"""How many voices a recording has, and what each sounds like, from its probes' vectors.

The likeness of two groups is the mean cosine between them over the mean cosine within them. It is
near 1 for two halves of one voice, whatever the microphone, and about 0.7 for two people.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.settings.voices import MAX_VOICES

Vectors = NDArray[np.floating]  # (probes, width), of unit length
Labels = NDArray[np.int64]

# Two groups are two voices below LIKENESS - FEW_PROBES / (probes in the smaller one).
LIKENESS, FEW_PROBES = 0.88, 0.18
FURTHER_MARGIN = 0.05  # a third voice is rarer than a second, and must be that much clearer
CLOSE_MARGIN = 0.015
USUAL_COSINE, USUAL_WEIGHT = 0.72, 2  # within a voice; a small group cannot show its own
MIN_SHARE = 0.005  # of the probes; in a long recording, a few are always odd
MAX_SEEDS = 500  # bounds the one step that costs more than the recording's length


@dataclass(frozen=True)
class Grouping:
    labels: Labels  # of the probes, from 0
    is_close: bool  # whether one voice more or fewer was nearly as likely


def group(vectors: Vectors, voices: int | None) -> Grouping:
    """Split groups while that gives a new voice, and then dissolve the small and unclear ones."""
    labels, refused = np.zeros(len(vectors), np.int64), -np.inf
    for count in range(1, MAX_VOICES):
        splittable = np.flatnonzero(np.bincount(labels) > 1).tolist()
        trials = {n: _settled(vectors, _split(vectors, labels, n)) for n in splittable}
        margins = {n: _margins(vectors, trial)[n, count] for n, trial in trials.items()}
        best = max(margins, key=lambda n: margins[n], default=None)
        if best is None or (margins[best] < 0 and count >= (voices or 1)):
            refused = max(margins.values(), default=-np.inf)
            break
        labels = trials[best]
    while labels.any():
        labels = np.argsort(np.argsort(-np.bincount(labels)))[labels]  # the largest first
        # Each group but the first, against those larger than it
        least = np.array([row[:n].min() for n, row in enumerate(_margins(vectors, labels)) if n])
        least[1:] -= FURTHER_MARGIN
        if len(least) < voices if voices else least.min() >= 0:
            return Grouping(labels, bool(least[0] < CLOSE_MARGIN))
        gone = len(least) if voices else np.flatnonzero(least < 0)[-1] + 1
        labels = _nearest(vectors, np.delete(sums_by_label(vectors, labels), gone, axis=0))
        labels = np.unique_inverse(labels).inverse_indices
    return Grouping(labels, bool(refused > -CLOSE_MARGIN))


def sums_by_label(vectors: Vectors, labels: Labels) -> Vectors:
    return (labels == np.arange(labels.max() + 1)[:, None]) @ vectors


def _split(vectors: Vectors, labels: Labels, label: int) -> Labels:
    """A new label for the branch of a group's tree that is least like the rest of the group."""
    members = np.flatnonzero(labels == label)
    seeds = members[:: -(-len(members) // MAX_SEEDS)]
    branches = _branches(vectors[seeds])
    sums, sizes = branches @ vectors[seeds], branches.sum(1)
    margins = _margin(sums, sizes, vectors[seeds].sum(0) - sums, len(seeds) - sizes)
    is_odd = np.minimum(sizes, len(seeds) - sizes) < MIN_SHARE * len(seeds)
    branch = branches[(margins - is_odd).argmax()]
    split = labels.copy()
    # Of a long recording only the seeds move, so it must be the smaller side that does.
    split[seeds[branch if branch.mean() < 0.5 else ~branch]] = labels.max() + 1
    return split


def _branches(vectors: Vectors) -> NDArray[np.bool_]:
    """(branches, probes): the members of each branch of the tree of average linkage."""
    members, cosines = np.eye(len(vectors), dtype=bool), vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    branches = list(members.copy())
    for _ in range(len(vectors) - 2):
        pair = kept, gone = list(divmod(int(cosines.argmax()), len(vectors)))
        cosines[kept] = cosines[:, kept] = np.average(cosines[pair], 0, members[pair].sum(1))
        cosines[gone] = cosines[:, gone] = -np.inf
        members[kept] |= members[gone]
        branches.append(members[kept].copy())
    return np.array(branches)


def _settled(vectors: Vectors, labels: Labels) -> Labels:
    """Each probe moves to the group that it is most like, as long as every group keeps one."""
    for _ in range(5):
        moved = _nearest(vectors, sums_by_label(vectors, labels))
        if len(set(moved.tolist())) <= labels.max():
            break
        labels = moved
    return labels


def _nearest(vectors: Vectors, sums: Vectors) -> Labels:
    return (vectors @ sums.T / np.linalg.norm(sums, axis=1)).argmax(1)


def _margins(vectors: Vectors, labels: Labels) -> Vectors:
    """(groups, groups)"""
    sums, sizes = sums_by_label(vectors, labels), np.bincount(labels)
    margins = _margin(sums[:, None], sizes[:, None], sums, sizes)
    return np.where(np.minimum.outer(sizes, sizes) < MIN_SHARE * len(labels), -1, margins)


def _margin(sums: Vectors, sizes: Labels, other_sums: Vectors, other_sizes: Labels) -> Vectors:
    """For pairs of groups: how far their likeness is below that of one voice."""
    between = (sums * other_sums).sum(-1) / (sizes * other_sizes)
    likeness = between / np.sqrt(_within(sums, sizes) * _within(other_sums, other_sizes))
    return LIKENESS - FEW_PROBES / np.minimum(sizes, other_sizes) - likeness


def _within(sums: Vectors, sizes: Labels) -> Vectors:
    with_others = np.square(sums).sum(-1) / sizes - 1  # a member's cosines with the others, summed
    return (with_others + USUAL_COSINE * USUAL_WEIGHT) / (sizes - 1 + USUAL_WEIGHT)
