"""Scoring each word by how far the sounds disagree with it: candidates for paraphasia."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aphasia_dist.posteriors.posteriorgrams import Posteriorgrams, sound_begins
from aphasia_dist.severity.alignment import FLOOR, Aligner
from aphasia_dist.severity.speech import Speech
from aphasia_dist.severity.summary import entropy

REACH_SECONDS = 0.2  # sounds this near a word, and nearer to it than to the next, count for it
USUAL_GAP_SECONDS = 0.1  # between words; also stands in before an utterance's first
SCHEMA = pl.Schema(
    {"id": pl.String(), "start": pl.Float64(), "end": pl.Float64(), "word": pl.String()}
    | {"word_index": pl.Int64(), "source": pl.String()}
    | dict.fromkeys(["misfit", "variation", "doubt", "length", "pace"], pl.Float64())
)
# Logistic weights, fitted to expert word scores of the training people of speechocean762.
WEIGHTS: dict[str, dict[str, float]] = {
    "transcript": {
        "misfit": 1.09,
        "variation": -0.07,
        "doubt": 0.08,
        "length": 1.48,
        "pace": 0.53,
        "hesitation": 0.51,
        "recording_misfit": 3.16,
        "recording_doubt": -1.45,
        "recording_pace": 0.66,
        "intercept": -0.41,
    },
    "recognized": {
        "misfit": -0.05,
        "variation": 0.44,
        "doubt": -0.11,
        "length": 0.65,
        "pace": 0.01,
        "hesitation": 0.61,
        "recording_misfit": 0.21,
        "recording_doubt": 2.27,
        "recording_pace": 0.73,
        "intercept": 0.14,
    },
}


def word_evidence(
    speech: Speech, transcripts: Mapping[str, Sequence[str]], aligner: Aligner | None
) -> pl.DataFrame:
    """A row for each word: the transcript's where it can be aligned, else the recognizer's."""
    rows = []
    for stretch in speech.stretches:
        grams, words = stretch.grams, transcripts.get(stretch.id)
        if words and aligner and (aligned := aligner(words, grams.weak)):
            source, spans, units = "transcript", aligned.spans, aligned.units
        else:
            source, words = "recognized", [each.word for each in grams.words]
            spans = [(index, first, stop) for index, (_, first, stop) in enumerate(grams.words)]
            units = grams.strong.astype(np.float32).argmax(axis=1).astype(np.int32)
        evidence = _evidence(grams, speech.pause_units, units, [span[1:] for span in spans])
        for (index, *frames), values in zip(spans, evidence, strict=True):
            times = [round(stretch.start + each * grams.frame_seconds, 3) for each in frames]
            rows.append((stretch.id, *times, words[index], index, source, *values))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def predictors() -> dict[str, pl.Expr]:
    """A word is likelier wrong after a hesitation, and among other doubtful words."""
    own = {name: pl.col(name) for name in ("misfit", "variation", "doubt", "length", "pace")}
    gap = (pl.col("start") - pl.col("end").shift()).over("id")
    own["hesitation"] = (gap.fill_null(USUAL_GAP_SECONDS).clip(0) + USUAL_GAP_SECONDS).log()
    for name in ("misfit", "doubt", "pace"):
        own[f"recording_{name}"] = pl.col(name).mean().over("source")
    return own | {"intercept": pl.lit(1.0)}


def scored(evidence: pl.DataFrame) -> pl.DataFrame:
    """One recording's words, each with a score from 0 to 1."""
    terms, logit = predictors(), pl.lit(0.0)
    for source, weights in WEIGHTS.items():
        total = pl.sum_horizontal(terms[name] * weight for name, weight in weights.items())
        logit = pl.when(source=source).then(total).otherwise(logit)
    score = (1 / (1 + (-logit).exp())).round(6)
    return evidence.select(
        "id", "start", "end", "word", score.alias("score"), "word_index", "source"
    )


def _evidence(
    grams: Posteriorgrams,
    pause_units: Sequence[int],
    units: NDArray[np.int32],
    spans: Sequence[tuple[int, int]],
) -> list[list[float]]:
    weak = grams.weak.astype(np.float32)
    # How much likelier the weak side's own choice is than the unit that the word needs.
    misfit = np.log((weak.max(axis=1) + FLOOR) / (weak[np.arange(len(weak)), units] + FLOOR))
    variation, doubt = grams.variation(), entropy(weak).clip(min=0)
    begins = sound_begins(units, pause_units)
    reach = round(REACH_SECONDS / grams.frame_seconds)
    borders = [0, *((before[1] + after[0]) // 2 for before, after in pairwise(spans)), len(weak)]
    rows = []
    for (first, stop), (left, right) in zip(spans, pairwise(borders), strict=False):
        near = slice(max(first - reach, left), min(stop + reach, right))
        sounds = max(int(begins[near].sum()), 1)
        per_sound = [each[near].sum() / sounds for each in (misfit, variation, doubt)]
        pace = (stop - first) * grams.frame_seconds / sounds
        rows.append(
            np.log(np.add(np.array([*per_sound, sounds, pace]), [0.3, 0.05, 0.05, 0, 0])).tolist()
        )
    return rows
