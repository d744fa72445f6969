"""Utterances for the benchmarks of recognizers, and their word error rate."""

import sys
import wave
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import jiwer
import numpy as np
import polars as pl

from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples, at_full_scale
from aphasia_dist.corpus.clips import MediaWork, participant_clips, waves_of
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.metrics.normaliser import normalised_words
from aphasia_dist.settings.corpus import CorpusSettings

APHASIA = [sys.executable, "-m", "aphasia_dist"]
MAX_SECONDS = 28
MAX_MORE_ERRORS = 0.01  # within this, two error rates count as the same


class Spoken(NamedTuple):
    person: str
    text: str
    samples: Samples

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE


def utterances_of(corpus: Path, split: str | None, people: int, each: int) -> list[Spoken]:
    """The first utterances of evenly spaced people. Without splits, a third are test people."""
    recordings = read_corpus(CorpusSettings(corpus=(corpus,), out=Path())).recordings
    names = sorted({recording.person for recording in recordings})
    tested = {r.person for r in recordings if r.split == "test"} or set(names[::3])
    names = [name for name in names if not split or (name in tested) == (split == "test")]
    names = [names[place] for place in np.unique(np.arange(people) * len(names) // people)]

    def of(person: str) -> Iterator[Spoken]:
        for recording in (r for r in recordings if r.person == person):
            texts = {u.id: u.text for u in recording.utterances if not u.has_unintelligible}
            for path, clips in participant_clips([recording], []).items():
                for clip, samples in waves_of(MediaWork("", path, clips), []):
                    if texts.get(clip.id) and len(samples) < MAX_SECONDS * SAMPLE_RATE:
                        yield Spoken(person, texts[clip.id], at_full_scale(samples) / 2)

    return [spoken for name in names for _, spoken in zip(range(each), of(name), strict=False)]


def write_corpus(table: Path, utterances: Sequence[Spoken]) -> pl.DataFrame:
    """A table, and beside it one WAV file."""
    audio = table.with_suffix(".wav")
    with wave.open(str(audio), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((np.concatenate([u.samples for u in utterances]) * 32_767).astype("<i2"))
    spans = pairwise(accumulate((each.seconds for each in utterances), initial=0.0))
    rows = [
        (f"u{number}", str(audio), *span, each.person, each.text)
        for number, (each, span) in enumerate(zip(utterances, spans, strict=True))
    ]
    frame = pl.DataFrame(rows, ["id", "audio", "start", "end", "speaker", "text"], orient="row")
    frame.write_csv(table)
    return frame


def texts_in(out: Path) -> list[str]:
    """Of `aphasia transcribe`, in order of time."""
    return pl.read_csv(out / "transcripts.csv").sort("start")["text"].fill_null("").to_list()


def error_rate(references: Sequence[str], hypotheses: Sequence[str]) -> float:
    sides = ([" ".join(normalised_words(text)) for text in s] for s in (references, hypotheses))
    return jiwer.wer(*sides)
