"""From folders of features to the recordings that a severity model may learn from."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import polars as pl

from aphasia_dist.digests import digest_of
from aphasia_dist.posteriors.index import FROM_RECORDING, INDEX, Features
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.settings.severity import TrainSeveritySettings
from aphasia_dist.severity.speech import read_speech
from aphasia_dist.severity.summary import Summary, mean_mismatch, summarise
from aphasia_dist.severity.timing import MIN_SPEECH_SECONDS, timing
from aphasia_dist.workflows.outcome import nothing_usable
from aphasia_dist.workflows.severity_labels import merged, relabelled

MIN_TRAINING_PEOPLE = 5  # in each fold
MAX_RECORDINGS = 5000  # the regression's cost grows with their cube


@dataclass(frozen=True)
class SeveritySet:
    features: Features  # its table has only the usable utterances
    recordings: pl.DataFrame  # a row for each, with its labels and its timing
    summaries: dict[str, Summary]
    in_language_model: set[str]  # people
    is_selected: dict[str, bool]  # of everyone in the features, usable or not

    @property
    def aq_by_person(self) -> dict[str, float]:
        return dict(self.recordings.group_by("person").agg(pl.mean("aq")).rows())

    @property
    def digest(self) -> str:
        """Of the samples and their labels. A shard's name is a digest of its contents."""
        shard = pl.col("shard").str.split("/").list.last()
        columns = "recording", "person", "aq", shard, "offset", "pause_before"
        return digest_of(self.features.table.sort("recording", "id").select(columns).rows())

    def people_in(self, split: str) -> list[str]:
        return self.recordings.filter(pl.col("split") == split)["person"].unique().sort().to_list()

    def without(self, people: Collection[str]) -> SeveritySet:
        is_theirs = pl.col("person").is_in(list(people))
        recordings = self.recordings.remove(is_theirs)
        return replace(
            self,
            features=replace(self.features, table=self.features.table.remove(is_theirs)),
            recordings=recordings,
            summaries={name: self.summaries[name] for name in recordings["recording"]},
        )


def read_severity_set(settings: TrainSeveritySettings, problems: list[Problem]) -> SeveritySet:
    """Refuses, before any training, data from which no honest result can come."""
    features = merged([Features.open(folder) for folder in dict.fromkeys(settings.features)])
    table, is_selected, in_language_model = relabelled(features, settings, problems)
    if (wrong := table.filter(~pl.col("aq").is_between(0, 100))).height:
        name, aq = wrong.select("recording", "aq").row(0)
        raise UserError(f"{features.folder / INDEX}: the AQ of '{name}', {aq}, is outside 0 to 100")
    if table["recording"].n_unique() > MAX_RECORDINGS:
        raise UserError(f"over {MAX_RECORDINGS:,} recordings, the limit: select fewer")

    rows, summaries = [], {}
    for (name,), utterances in table.sort("recording").group_by("recording", maintain_order=True):
        row = utterances.select("recording", *FROM_RECORDING).row(0, named=True)
        if row["aq"] is None:
            cause = "has no AQ"
        elif row["person"] in in_language_model:
            cause = "is of a person whom the recognizer or its language model has seen"
        else:
            speech = read_speech(features, utterances)
            if (times := timing(speech)).speech_seconds >= MIN_SPEECH_SECONDS:
                summaries[name] = summarise(speech)
                rows.append(row | times.measures() | {"mismatch": mean_mismatch(summaries[name])})
                continue
            cause = f"has under {MIN_SPEECH_SECONDS} s of speech"
        problems.append(Problem(utterances["index"][0], None, f"'{name}' {cause}; left out"))

    if not rows:
        has_aqs = table["aq"].is_not_null().any()
        reason = "no recording is usable" if has_aqs else "no recording has an AQ: give --speakers"
        raise nothing_usable(settings.out, reason, problems)
    recordings = pl.DataFrame(rows, schema_overrides={"split": pl.String}, infer_schema_length=None)
    check_enough(recordings, settings, problems)
    kept = table.filter(pl.col("recording").is_in(list(summaries)))
    usable = Features(features.folder, kept, features.summary)
    return SeveritySet(usable, recordings, summaries, in_language_model, is_selected)


def check_enough(
    recordings: pl.DataFrame, settings: TrainSeveritySettings, problems: list[Problem]
) -> None:
    people, aqs = recordings["person"].n_unique(), recordings["aq"].to_numpy()
    if people < settings.folds:
        reason = f"{people} usable people are fewer than the {settings.folds} folds"
    elif people - math.ceil(people / settings.folds) < MIN_TRAINING_PEOPLE:
        reason = f"{people} usable people leave under {MIN_TRAINING_PEOPLE} to train on in a fold"
        reason += ": add people, or raise --folds"
    elif not aqs.min() < settings.cutoff <= aqs.max():
        reason = (
            f"there is one class only: AQs run from {aqs.min():g} to {aqs.max():g}, "
            f"so choose a --cutoff between them in place of {settings.cutoff:g}"
        )
    else:
        return
    raise nothing_usable(settings.out, reason, problems)
