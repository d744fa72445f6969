"""What the report of `aphasia transcribe` shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from aphasia_dist.corpus.records import Recording
from aphasia_dist.diarization.dialogue import Dialogue
from aphasia_dist.reports.voices import MAX_DETAILED, samples_of, voices_view

MAX_RECORDINGS, MAX_LINES = 200, 12


@dataclass(frozen=True)
class TranscriptionView:
    recordings: int
    utterances: int
    words: int
    seconds: float
    seen_people: int
    rows: list[dict[str, Any]]  # for each recording, the fewest words a minute first


def voices_context(
    recordings: Sequence[Recording], dialogues: Mapping[str, Dialogue]
) -> dict[str, Any]:
    """The doubtful come first, then those with most voices."""
    separated = [(each, dialogues[each.name]) for each in recordings if each.name in dialogues]
    separated.sort(key=lambda pair: (not pair[1].doubt, -len(pair[1].voices)))
    views = {
        each.name: voices_view(each.name, found, samples_of(each) if found.voices[1:] else None)
        for each, found in separated[:MAX_DETAILED]
    }
    return {"voices_views": views, "more_voices": len(separated) - len(views)}


def transcription_view(table: pl.DataFrame) -> TranscriptionView:
    """`table` is `transcripts.csv`."""
    table = table.with_columns(
        words=pl.col("text").str.count_matches(r"\S+"), seconds=pl.col("end") - pl.col("start")
    )
    recordings = table.group_by("recording").agg(
        pl.col("words", "seconds").sum(),
        pl.col("seen_in_training").first(),
        utterances=pl.len(),
        empty=(pl.col("words") == 0).sum(),
        rate=60 * pl.col("words").sum() / pl.col("seconds").sum(),
        lines=pl.struct("start", "speaker", "text").head(MAX_LINES),
    )
    return TranscriptionView(
        recordings=recordings.height,
        utterances=table.height,
        words=int(table["words"].sum()),
        seconds=float(table["seconds"].sum()),
        seen_people=table.filter("seen_in_training")["person"].n_unique(),
        rows=recordings.sort("rate", "recording").head(MAX_RECORDINGS).to_dicts(),
    )
