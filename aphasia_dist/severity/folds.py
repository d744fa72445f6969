"""Cross-validation folds. The person is the unit, so no one's visits are on two sides."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Fold:
    number: int  # from 1; 0 is the final model, which has no test people
    train: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]


def person_folds(aq_by_person: Mapping[str, float], count: int, seed: int) -> list[Fold]:
    """Folds that each span the range of AQs: neighbours in AQ are dealt to different folds."""
    random = np.random.default_rng(seed)
    ranked = _ranked(aq_by_person)
    dealt = np.concatenate([random.permutation(count) for _ in range(0, len(ranked), count)])
    folds = []
    for index in range(count):
        test = [person for person, fold in zip(ranked, dealt, strict=False) if fold == index]
        rest = [person for person, fold in zip(ranked, dealt, strict=False) if fold != index]
        folds.append(_with_validation(index + 1, rest, test, random))
    return folds


def site_folds(
    aq_by_person: Mapping[str, float], sites: Sequence[tuple[str, str]], min_people: int, seed: int
) -> list[Fold]:
    """Each site left out, if `min_people` remain. `sites` has a person and a site in each pair.

    A person who came to two sites is tested with the first, and trained on by neither's fold.
    """
    random, first_site, folds = np.random.default_rng(seed), dict(reversed(sites)), []
    names = sorted({site for _, site in sites})
    for number, name in enumerate(names if len(names) > 1 else [], 1):
        visitors = {person for person, site in sites if site == name}
        rest = [person for person in _ranked(aq_by_person) if person not in visitors]
        test = [person for person in visitors if first_site[person] == name]
        if test and len(rest) >= min_people:
            folds.append(_with_validation(number, rest, test, random))
    return folds


def final_fold(aq_by_person: Mapping[str, float], seed: int, given: Collection[str] = ()) -> Fold:
    """`given` are the people whose split is validation. They serve, unless they are too many."""
    if 2 <= len(given) <= len(aq_by_person) / 2:
        return Fold(0, tuple(sorted(aq_by_person.keys() - given)), tuple(sorted(given)), ())
    return _with_validation(0, _ranked(aq_by_person), [], np.random.default_rng(seed))


def every_nth(aq_by_person: Mapping[str, float], count: int, seed: int) -> list[str]:
    """One of each `count` neighbours in AQ: people to set aside, who span the range."""
    ranked = _ranked(aq_by_person)
    return sorted(
        _one_of_each(ranked, max(1, round(len(ranked) / count)), np.random.default_rng(seed))
    )


def _one_of_each(ranked: Sequence[str], strata: int, random: np.random.Generator) -> set[str]:
    parts = np.array_split(np.arange(len(ranked)), strata)
    return {ranked[int(random.choice(part))] for part in parts}


def _ranked(aq_by_person: Mapping[str, float]) -> list[str]:
    return sorted(aq_by_person, key=lambda person: (aq_by_person[person], person))


def _with_validation(
    number: int, ranked: Sequence[str], test: Sequence[str], random: np.random.Generator
) -> Fold:
    validation = _one_of_each(ranked, max(2, round(VALIDATION_SHARE * len(ranked))), random)
    train = sorted(set(ranked) - validation)
    return Fold(number, tuple(train), tuple(sorted(validation)), tuple(sorted(test)))
