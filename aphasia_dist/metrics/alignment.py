"""The fewest edits from a reference to a hypothesis, where `xxx` matches any run of words."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

WILDCARD = "xxx"
MAX_WORDS = 10_000  # on either side; the table of costs is then 200 MB

Kind = Literal["equal", "replace", "delete", "insert", "wildcard"]


class Step(NamedTuple):
    """`reference[first:stop]` became `hypothesis[heard_first:heard_stop]`."""

    kind: Kind
    first: int
    stop: int
    heard_first: int
    heard_stop: int


class Errors(NamedTuple):
    substitutions: int
    deletions: int
    insertions: int
    character_errors: int
    reference_characters: int


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Step]:
    """Without a wildcard this is jiwer's alignment, ties included."""
    if WILDCARD in reference:
        return _align_with_wildcards(reference, hypothesis)
    return list(map(Step._make, Levenshtein.opcodes(reference, hypothesis).as_list()))


def count_errors(reference: Sequence[str], hypothesis: Sequence[str], steps: list[Step]) -> Errors:
    """What a wildcard matched is on neither side. Characters include the spaces."""
    words = dict.fromkeys(["equal", "replace", "delete", "insert"], 0)
    said: list[str] = []
    heard: list[str] = []
    for kind, first, stop, heard_first, heard_stop in steps:
        if kind != "wildcard":
            words[kind] += max(stop - first, heard_stop - heard_first)
            said += reference[first:stop]
            heard += hypothesis[heard_first:heard_stop]
    text = " ".join(said)
    distance = Levenshtein.distance(text, " ".join(heard))
    return Errors(words["replace"], words["delete"], words["insert"], distance, len(text))


def errors_and_words(said: Sequence[str], heard: Sequence[str]) -> tuple[int, int]:
    """The two sides of a word error rate."""
    errors = sum(count_errors(said, heard, align(said, heard))[:3])
    return errors, sum(word != WILDCARD for word in said)


def missed_places(steps: list[Step]) -> set[int]:
    """The reference's words that are substituted or deleted."""
    missed = (step for step in steps if step.kind in ("replace", "delete"))
    return {place for step in missed for place in range(step.first, step.stop)}


def _align_with_wildcards(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Step]:
    costs = _costs(reference, hypothesis)
    steps = []
    row, column = len(reference), len(hypothesis)
    while row or column:
        cost = costs[row, column]
        is_same = bool(row and column) and reference[row - 1] == hypothesis[column - 1]
        if row and reference[row - 1] == WILDCARD:
            # As few words as will do, so that its neighbours keep theirs.
            start = int(np.flatnonzero(costs[row - 1, : column + 1] == cost)[-1])
            step = Step("wildcard", row - 1, row, start, column)
        elif row and column and cost == costs[row - 1, column - 1] + (not is_same):
            step = Step("equal" if is_same else "replace", row - 1, row, column - 1, column)
        elif row and cost == costs[row - 1, column] + 1:
            step = Step("delete", row - 1, row, column, column)
        else:
            step = Step("insert", row, row, column - 1, column)
        steps.append(step)
        row, column = step.first, step.heard_first
    return steps[::-1]


def _costs(reference: Sequence[str], hypothesis: Sequence[str]) -> np.ndarray:
    """Edits between each pair of beginnings, (reference words + 1, hypothesis words + 1)."""
    heard = np.array(hypothesis, dtype=object)
    columns = np.arange(len(hypothesis) + 1, dtype=np.int16)
    costs = np.empty((len(reference) + 1, len(columns)), np.int16)
    costs[0] = columns
    for row, word in enumerate(reference, start=1):
        above = costs[row - 1]
        if word == WILDCARD:
            costs[row] = np.minimum.accumulate(above)
        else:
            best = above + 1
            best[1:] = np.minimum(best[1:], above[:-1] + (heard != word))
            costs[row] = np.minimum.accumulate(best - columns) + columns  # with insertions
    return costs
