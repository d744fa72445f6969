"""From recordings to the examples of a fine-tuning, with each person in one split."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from aphasia_dist.acoustic.backbone import Backbone
from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.asr.audio_cache import AudioCache
from aphasia_dist.asr.examples import Example, usable_examples
from aphasia_dist.corpus.records import Recording
from aphasia_dist.problems import Problem
from aphasia_dist.settings.asr import FinetuneSettings
from aphasia_dist.workflows.outcome import nothing_usable
from aphasia_dist.workflows.training_speech import (
    assigned_splits,
    decoded,
    people_table,
    person_of,
    with_a_split,
)


@dataclass(frozen=True)
class FinetuneSet:
    training: list[list[Example]]  # by recording
    validation: list[Example]
    validation_recordings: list[Recording]  # with only the utterances of those examples
    people: pl.DataFrame  # as `people_table` gives it
    seen_names: list[str]  # of the people and recordings in training and validation
    cache: AudioCache
    media_digests: dict[Path, str]


def read_finetune_set(
    recordings: Sequence[Recording],
    backbone: Backbone,
    earlier: Tuning | None,
    settings: FinetuneSettings,
    problems: list[Problem],
) -> FinetuneSet:
    """`earlier` is the tuning that the base model has had."""
    recordings = with_a_split(recordings, problems)
    heard = [each for each in recordings if each.split != "test"]
    cache, spans, digests = decoded(heard, settings.out, settings.runner, problems)
    usable = {r.name: dict(usable_examples(r, spans, backbone, settings, problems)) for r in heard}
    examples = {name: list(each.values()) for name, each in usable.items()}
    by_person = defaultdict(list)
    for each in recordings:
        if each.split == "test" or examples[each.name]:
            by_person[each.person].append(each)
    own = {
        person: [e.spans[0] for r in each for e in examples.get(r.name, [])]
        for person, each in by_person.items()
    }
    people = [person_of(each, own[name]) for name, each in by_person.items()]
    splits = assigned_splits(people, by_person, earlier, settings.model, settings.seed, problems)

    def recordings_of(split: str) -> list[Recording]:
        return [each for each in heard if splits.get(each.person) == split]

    training, validation = recordings_of("train"), recordings_of("validation")
    if not training or not validation:
        reason = (
            "fine-tuning needs usable speech of two people: one to train on, one to validate on"
        )
        raise nothing_usable(settings.out, reason, problems)
    return FinetuneSet(
        training=[examples[each.name] for each in training],
        validation=[example for each in validation for example in examples[each.name]],
        validation_recordings=[replace(r, utterances=tuple(usable[r.name])) for r in validation],
        people=people_table(people, splits, own),
        seen_names=[name for each in training + validation for name in (each.person, each.name)],
        cache=cache,
        media_digests=digests,
    )
