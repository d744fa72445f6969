"""Dialogues spliced from people who were recorded alone, so that every turn is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import librosa
import numpy as np
import polars as pl
from scipy.signal import fftconvolve, resample_poly

from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples, read_audio

FRAME = SAMPLE_RATE // 100
SPEECH_DECIBELS = 25  # below a clip's loudest frame: from the first such frame to the last
READER_UTTERANCES = 24


@dataclass(eq=False)
class Person:
    name: str
    rows: pl.DataFrame = field(repr=False)

    @cached_property
    def clips(self) -> list[Samples]:
        media = {path: read_audio(Path(path)).samples for path in set(self.rows["audio"])}
        rows = self.rows.to_dicts()
        clips = [media[r["audio"]][_at(r.get("start")) : _at(r.get("end"))] for r in rows]
        level = np.median([_levels(each).max() for each in clips])
        return [each * np.float32(0.1 / level) for each in clips]

    @cached_property
    def pitch(self) -> float:
        """In octaves."""
        wave = np.concatenate([_trimmed(each)[: 2 * SAMPLE_RATE] for each in self.clips[:4]])
        hertz = librosa.yin(wave, fmin=65, fmax=450, sr=SAMPLE_RATE, frame_length=1024)
        levels = librosa.feature.rms(y=wave, frame_length=1024, hop_length=256)[0]
        return float(np.log2(np.median(hertz[levels > np.median(levels)])))


class Kind(NamedTuple):
    participant: str = "learner"
    examiner: str | None = "reader"
    utterances: int = 12  # of the participant
    turns: int = 6  # of the examiner
    examiner_seconds: tuple[float, float] = (2, 8)
    gap_seconds: tuple[float, float] = (0.2, 0.8)  # between turns
    trimmed: bool = False  # whether clips lose their own silence
    same_pitch: bool = False
    halting: bool = False  # whether the participant pauses after each half second
    decibels: float = 0  # of the examiner above the participant
    channel: str = ""
    visitor: bool = False  # whether a third person takes every other turn of the examiner's


class Dialogue(NamedTuple):
    samples: Samples
    speech: list[tuple[float, float, int]]  # start, end and who; the participant is 0
    alone: Samples  # the participant's clips, end to end


def people_of(corpus: Path, is_test: bool) -> list[Person]:
    """By the table's split. Without one, every second person is a test person."""
    table = pl.read_csv(corpus / "utterances.csv")
    table = table.with_columns(audio=pl.lit(f"{corpus}/") + pl.col("audio"))
    people = []
    for number, rows in enumerate(
        table.sort("speaker", maintain_order=True).partition_by("speaker")
    ):
        if (rows["split"][0] == "test" if "split" in rows else number % 2 == 1) == is_test:
            spread = np.unique(np.linspace(0, rows.height - 1, READER_UTTERANCES).astype(int))
            people.append(Person(rows["speaker"][0], rows[spread]))
    return people


def splice(
    kind: Kind, participant: Person, others: Sequence[Person], random: np.random.Generator
) -> Dialogue:
    """The examiner begins four dialogues in five."""
    others = [others[n] for n in random.permutation(len(others)) if others[n] is not participant]
    if kind.same_pitch:
        others.sort(key=lambda each: abs(each.pitch - participant.pitch))
    own = [each[: 10 * SAMPLE_RATE] for each in participant.clips[: kind.utterances]]
    own = [_trimmed(each) for each in own] if kind.trimmed else own
    turns, asked = [], _questions(kind, others, random)
    for number, places in enumerate(np.array_split(range(len(own)), min(kind.turns, len(own)))):
        if kind.examiner and (number or random.random() < 0.8):
            turns.append([next(asked)])
        clips = [own[place] for place in places]
        clips = [word for each in clips for word in _words(each, random)] if kind.halting else clips
        turns.append([(0, each) for each in clips])
    waves, speech, clock = [], [], 0
    for turn in turns:
        for who, clip in turn:
            first, stop = _speech_in(clip)
            speech.append(((clock + first) / SAMPLE_RATE, (clock + stop) / SAMPLE_RATE, who))
            clock += len(clip)
            waves.append(clip)
        if kind.examiner:
            waves.append(_hush(random.uniform(*kind.gap_seconds), random))
            clock += len(waves[-1])
    alone = np.concatenate([clip for turn in turns for who, clip in turn if not who])
    heard = [_through(kind.channel, each) for each in (np.concatenate(waves), alone)]
    return Dialogue(heard[0], speech, heard[1])


def _questions(
    kind: Kind, others: Sequence[Person], random: np.random.Generator
) -> Iterator[tuple[int, Samples]]:
    for who, place in zip(cycle([1, 1 + kind.visitor]), cycle(random.permutation(20))):
        clip = others[who - 1].clips[place]
        clip = _trimmed(clip) if kind.trimmed or kind.examiner_seconds[1] <= 2 else clip
        seconds = random.uniform(*kind.examiner_seconds)
        yield who, clip[: _at(seconds)] * np.float32(10 ** (kind.decibels / 20))


def _words(clip: Samples, random: np.random.Generator) -> Iterator[Samples]:
    clip = _trimmed(clip)
    for word in np.array_split(clip, max(round(len(clip) / _at(0.5)), 1)):
        yield np.concatenate([word, _hush(random.uniform(0.3, 1.5), random)])


def _through(channel: str, wave: Samples) -> Samples:
    if channel == "8 kHz":
        wave = resample_poly(resample_poly(wave, 1, 2), 2, 1)
    elif channel == "room":  # 0.4 s of reverberation, and low noise 20 dB down, over all voices
        random = np.random.default_rng(0)
        echo = 0.03 * random.normal(size=_at(0.4)) * np.logspace(0, -3, _at(0.4))
        wave = fftconvolve(wave, np.append(1, echo))[: len(wave)]
        noise = fftconvolve(random.normal(size=len(wave)), 0.9 ** np.arange(50), "same")
        wave = wave + noise * 0.1 * wave.std() / noise.std()
    return wave.astype(np.float32)


def _hush(seconds: float, random: np.random.Generator) -> Samples:
    return random.normal(0, 1e-4, _at(seconds)).astype(np.float32)


def _levels(clip: Samples) -> Samples:
    return clip[: len(clip) // FRAME * FRAME].reshape(-1, FRAME).std(1)


def _speech_in(clip: Samples) -> tuple[int, int]:
    levels = _levels(clip)
    loud = np.flatnonzero(levels > levels.max() * 10 ** (-SPEECH_DECIBELS / 20))
    return loud[0] * FRAME, (loud[-1] + 1) * FRAME


def _trimmed(clip: Samples) -> Samples:
    return clip[slice(*_speech_in(clip))]


def _at(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * SAMPLE_RATE)
