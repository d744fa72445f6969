"""The clinician's report, and its version to share."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples, as_mp3
from aphasia_dist.corpus.bands import BANDS
from aphasia_dist.corpus.people import grouped
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.visits import in_visit_order
from aphasia_dist.problems import Problem
from aphasia_dist.reports.overview import causes
from aphasia_dist.reports.page import write_report
from aphasia_dist.reports.posteriorgram_picture import SECONDS, Picture, picture
from aphasia_dist.reports.voices import MAX_DETAILED
from aphasia_dist.severity.model import SeverityModel
from aphasia_dist.severity.speech import Speech

TOP_SUSPECTS = 5
MEASURES = {
    "speech_seconds": ("Speech, without pauses (s)", 0),
    "words_per_minute": ("Recognized words a minute", 0),
    "pause_share": ("Share of the time in pauses", 2),
    "mean_pause_seconds": ("Mean pause (s)", 1),
}


@dataclass(frozen=True)
class Listening:
    suspect: dict[str, Any]
    utterance_start: float
    picture: Picture
    mp3: str  # base64


def listening(
    samples: Samples | None, speech: Speech, words: pl.DataFrame, model: SeverityModel
) -> list[Listening]:
    """The top suspects, each with the sound and the picture of the seconds around it."""
    if samples is None:
        return []
    stretches, language = {each.id: each for each in speech.stretches}, model.recognizer.language
    found: list[Listening] = []
    for suspect in words.sort("score", "start", descending=[True, False]).iter_rows(named=True):
        if any(abs(suspect["start"] - each.suspect["start"]) < SECONDS / 2 for each in found):
            continue
        stretch = stretches[suspect["id"]]
        middle = (suspect["start"] + suspect["end"]) / 2 - stretch.start
        frame = round(middle / stretch.grams.frame_seconds)
        drawn = picture(stretch.grams, language.units, language.pause_units, frame)
        first = round((stretch.start + drawn.start_seconds) * SAMPLE_RATE)
        sound = samples[first : first + round(drawn.frames / drawn.frames_per_second * SAMPLE_RATE)]
        found.append(
            Listening(suspect, stretch.start, drawn, base64.b64encode(as_mp3(sound)).decode())
        )
        if len(found) == TOP_SUSPECTS:
            break
    return found


def write_assessment(
    out: Path,
    recordings: Sequence[Recording],
    rows: pl.DataFrame,
    details: Mapping[str, Mapping[str, Any]],
    model: SeverityModel,
    evaluation: Mapping[str, Any],
    problems: Sequence[Problem],
    record: Mapping[str, Any],
) -> None:
    """`details` has each recording's `suspects` and `voices_view`, if it has any."""
    by_name = {row["recording"]: row for row in rows.to_dicts()}
    people = [
        [
            by_name[each.name] | {kind: of.get(each.name) for kind, of in details.items()}
            for each in in_visit_order(visits)
        ]
        for visits in grouped(recordings, lambda each: each.person).values()
    ]
    shared = {
        "bands": BANDS,
        "measures": MEASURES,
        "group": model.group,
        "quartiles": {k: np.quantile(v, [0.25, 0.5, 0.75]) for k, v in model.group.items() if v},
        "histogram": np.histogram(model.group["aq"], 20, (0, 100))[0].tolist(),
        "scores": model.scores,
        "has_phones": model.recognizer.checkpoint.has_phones,
        "cutoff": model.estimator.cutoff,
        "evaluation": evaluation,
        "max_detailed": MAX_DETAILED,
    }
    private = {"people": people, "causes": causes(problems), "record": record}
    write_report(out, "assessment.html", to_share=False, **shared, **private)

    # The page to share is never given what it must not show.
    unnamed = [
        [
            row
            | {"person": f"Person {number}", "recording": f"Visit {visit}"}
            | dict.fromkeys(["visit", "date", "suspects"])
            | {"voices_view": row["voices_view"] and row["voices_view"].to_share()}
            for visit, row in enumerate(visits, 1)
        ]
        for number, visits in enumerate(people, 1)
    ]
    public = {
        "people": unnamed,
        "causes": [],
        "record": {**record, "settings": {}, "finished": record["finished"][:4]},
    }
    write_report(out, "assessment.html", "report-to-share.html", to_share=True, **shared, **public)
