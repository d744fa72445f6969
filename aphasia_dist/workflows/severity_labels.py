"""Folders of features as one index, with the labels and the selection that a training is given."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.corpus.selection import select
from aphasia_dist.corpus.speakers import with_speakers
from aphasia_dist.corpus.splits import with_splits
from aphasia_dist.posteriors.index import FROM_RECORDING, INDEX, SCHEMA, Features
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.settings.severity import TrainSeveritySettings

AQ_OUT_OF_RANGE = re.compile("the AQ.* is outside")


def merged(folders: Sequence[Features]) -> Features:
    first = folders[0]
    for other in folders[1:]:
        if other.summary["recognizer"]["identity"] != first.summary["recognizer"]["identity"]:
            raise UserError(
                f"{other.folder} has features from another recognizer than {first.folder}"
            )
    tables = [
        each.table.with_columns(
            shard=f"{each.folder.absolute() / 'shards'}/" + pl.col("shard"),
            index=pl.lit(str(each.folder / INDEX)),
        )
        for each in folders
    ]
    table = pl.concat(tables, how="vertical_relaxed")
    places = table.select("recording", "index").unique(maintain_order=True)
    if (twice := places.filter(pl.col("recording").is_duplicated())).height:
        raise UserError(
            f"'{twice['recording'][0]}' is in two folders of features: extract the corpora together"
        )
    return Features(first.folder, table, first.summary)


def relabelled(
    features: Features, settings: TrainSeveritySettings, problems: list[Problem]
) -> tuple[pl.DataFrame, dict[str, bool], set[str]]:
    """The index after `--speakers`, `--splits` and the selection flags; whom they select; and
    whom the recognizer has seen, selected or not."""
    recordings = []
    for (name,), rows in features.table.group_by("recording", maintain_order=True):
        spoken = tuple(
            Utterance(line=0, speaker="PAR", is_participant=True, **row)
            for row in rows["id", "start", "end", "text", "target", "task"].iter_rows(named=True)
        )
        labels = rows.select(FROM_RECORDING).row(0, named=True)
        recordings.append(
            Recording(name=name, source=Path(name), media=None, utterances=spoken, **labels)
        )
    if settings.speakers:
        recordings = with_speakers(recordings, settings.speakers, problems)
        if wrong := next((each for each in problems if AQ_OUT_OF_RANGE.match(each.problem)), None):
            raise UserError(f"{wrong}: correct it before training")
    is_selected = {each.person: False for each in recordings}
    overlapping = set(features.table.filter("in_language_model")["recording"])
    seen = {each.person for each in recordings if each.name in overlapping}
    recordings = select(with_splits(recordings, settings.splits, problems), settings)
    rows_after = [
        (each.name, utterance.id, *(getattr(each, label) for label in FROM_RECORDING))
        for each in recordings
        for utterance in each.utterances
    ]
    schema = {name: SCHEMA[name] for name in ("recording", "id", *FROM_RECORDING)}
    labelled = pl.DataFrame(rows_after, schema, orient="row")
    table = features.table.drop(FROM_RECORDING).join(
        labelled, ["recording", "id"], maintain_order="left"
    )
    return table, is_selected | {each.person: True for each in recordings}, seen
