"""What training any recognizer needs: its speech decoded once, and each person in one split."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import polars as pl

from aphasia_dist.acoustic.tuning import UNCHECKED, Tuning
from aphasia_dist.asr.audio_cache import CACHE_FORMAT, AudioCache, Span
from aphasia_dist.asr.splitting import SHARES, Person, stratified
from aphasia_dist.corpus.audio import SAMPLE_RATE
from aphasia_dist.corpus.clips import participant_clips
from aphasia_dist.corpus.records import Recording
from aphasia_dist.problems import Problem
from aphasia_dist.settings.extract import NetworkSettings
from aphasia_dist.workflows.media_work import MediaPlan, find_once, keyed_by

SPLITS = "splits.csv"
PEOPLE = {"person": pl.String, "split": pl.String, "aq": pl.Float64, "decibels": pl.Float64}
PEOPLE |= {"utterances": pl.Int64, "seconds": pl.Float64}


def with_a_split(recordings: Sequence[Recording], problems: list[Problem]) -> list[Recording]:
    """All of them, if none has one."""
    if not any(each.split for each in recordings):
        return list(recordings)
    cause = "the person has no split, and others have; left out"
    problems += [Problem(str(each.source), None, cause) for each in recordings if not each.split]
    return [each for each in recordings if each.split]


def decoded(
    recordings: Sequence[Recording], out: Path, runner: str, problems: list[Problem]
) -> tuple[AudioCache, dict[str, Span], dict[Path, str]]:
    """The cache, each utterance's place in it by id, and each media file's digest."""
    cache = AudioCache(out.absolute() / "audio-cache")
    clips = participant_clips(recordings, problems)
    plan = MediaPlan.of(clips, keyed_by(CACHE_FORMAT), cache.folder, problems)
    cache.forget_damaged(list(plan.works))
    where = NetworkSettings(device="cpu", runner="process" if runner == "process" else "auto")
    found = find_once(cache, plan, cache.folder, where, recordings, problems)
    spans = {id: Span(*span) for each in found.values() for id, span in each.items()}
    return cache, spans, plan.digests


def person_of(recordings: Sequence[Recording], spans: Sequence[Span]) -> Person:
    aqs = [each.aq for each in recordings if each.aq is not None]
    decibels = fmean([each.decibels for each in spans] or [0])
    return Person(recordings[0].person, fmean(aqs) if aqs else None, decibels)


def people_table(
    people: Sequence[Person], splits: Mapping[str, str], spans: Mapping[str, Sequence[Span]]
) -> pl.DataFrame:
    """With the columns of `PEOPLE`."""
    rows = [(p.name, splits[p.name], p.aq, *_amounts(p, spans[p.name])) for p in people]
    return pl.DataFrame(rows, PEOPLE, orient="row").sort("person")


def _amounts(person: Person, spans: Sequence[Span]) -> tuple[float | None, ...]:
    if not spans:  # given as a test person, and so never decoded
        return None, None, None
    seconds = sum(each.samples for each in spans) / SAMPLE_RATE
    return round(person.decibels, 1), len(spans), round(seconds, 1)


def assigned_splits(
    people: Sequence[Person],
    recordings: Mapping[str, Sequence[Recording]],
    earlier: Tuning | None,
    base_name: str,
    seed: int,
    problems: list[Problem],
) -> dict[str, str]:
    """`earlier` is the tuning that the base model has had."""
    given = {name: each[0].split for name, each in recordings.items() if each[0].split}
    seen = {
        name: earlier.has_seen(name, *(recording.name for recording in each)) if earlier else False
        for name, each in recordings.items()
    }
    if None in seen.values():
        problems.append(Problem(base_name, None, UNCHECKED))
    for name in (name for name in given if seen[name] and given[name] == "test"):
        cause = f"'{base_name}' has already been tuned on this test person, who cannot be scored"
        problems.append(Problem(str(recordings[name][0].source), None, cause))
    if "validation" in given.values():
        return given
    # People whom the model knows can only be trained on.
    free = [p for p in people if given.get(p.name, "train") == "train" and not seen[p.name]]
    known = [p.name for p in people if given.get(p.name, "train") == "train" and seen[p.name]]
    splits = ["train", "validation"] if "test" in given.values() else list(SHARES)
    if len(free) < len(splits):
        free, known, splits = [p for p in people if given.get(p.name) != "test"], [], splits[:2]
    return given | dict.fromkeys(known, "train") | stratified(free, splits, seed)


def by_split(people: pl.DataFrame) -> list[dict[str, Any]]:
    """Totals of `people_table`, for a report."""
    return (
        people.group_by("split")
        .agg(
            pl.len().alias("people"),
            pl.col("utterances", "seconds").sum(),
            pl.col("aq", "decibels").mean(),
        )
        .sort(pl.col("split").cast(pl.Enum(["train", "validation", "test"])))
        .to_dicts()
    )


def sampled(recordings: Sequence[Recording], utterances: int) -> list[Recording]:
    """With about so many utterances in all, at most, and some of every recording's."""
    step = math.ceil(sum(len(each.utterances) for each in recordings) / utterances)
    return [replace(each, utterances=each.utterances[::step]) for each in recordings]
