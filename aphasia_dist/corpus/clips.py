"""The stretches of each media file that audio work is to look at."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from aphasia_dist.corpus.audio import (
    SAMPLE_RATE,
    Audio,
    MediaError,
    Samples,
    read_audio,
    stated_seconds,
)
from aphasia_dist.corpus.names import utterance_id
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.voice_activity import voiced_spans
from aphasia_dist.problems import Problem

DECODING_VERSION = 2  # raise it when the same file comes to give other samples
MIN_SECONDS = 0.1
END_TOLERANCE_SECONDS = 0.05  # codecs pad and trim about this much


@dataclass(frozen=True, slots=True)
class Clip:
    id: str
    start: float
    end: float | None  # None: to the end of the media
    by_voice: bool = False  # to be cut into numbered clips by voice activity


@dataclass(frozen=True, slots=True)
class VoiceClip(Clip):
    """A stretch of a bare recording in which several people speak."""

    voice: str = ""


@dataclass(frozen=True)
class MediaWork:
    """All that is to be done with one media file, so that it is decoded once."""

    key: str  # a digest of whatever the results depend on
    path: Path
    clips: Sequence[Clip]

    @cached_property
    def seconds(self) -> float:
        """Times past the media's end, such as milliseconds given for seconds, are no work."""
        stated = stated_seconds(self.path)
        ends = (min(clip.end or stated, stated or np.inf) for clip in self.clips)
        return sum(max(end - clip.start, 0) for clip, end in zip(self.clips, ends, strict=True))


@dataclass(frozen=True, slots=True)
class Remark:
    """A problem met in the audio, before it is given its file and line."""

    id: str | None  # None: about the whole media file
    problem: str


@dataclass(frozen=True)
class Finding:
    """The outcome of one `MediaWork`."""

    value: Any  # what JSON can hold; None if the media gave nothing
    remarks: list[Remark]


def as_decoded(media_digest: str) -> str:
    """What results are kept by, so that none outlives a change in how media is decoded."""
    return f"{media_digest}/{DECODING_VERSION}"


def participant_clips(
    recordings: Iterable[Recording], problems: list[Problem]
) -> dict[Path, list[Clip]]:
    """The participants' timed utterances, by media file. What is left out joins `problems`."""
    clips: dict[Path, list[Clip]] = defaultdict(list)
    for recording in recordings:
        source, spoken = (
            str(recording.source),
            [u for u in recording.utterances if u.is_participant],
        )
        if recording.is_bare:
            cut = [VoiceClip(u.id, u.start or 0.0, u.end, voice=u.speaker) for u in spoken]
            clips[recording.source.absolute()] += cut or [Clip(recording.name, 0.0, None, True)]
        elif not spoken:
            problems.append(Problem(source, None, "the participant has no utterances"))
        elif recording.media is None:
            line = None if recording.is_chat else spoken[0].line
            name = recording.media_name or recording.name
            cause = f"media '{name}' not found (see --media); recording left out"
            problems.append(Problem(source, line, cause))
        else:
            starts = sorted(each.start for each in spoken if each.start is not None)
            for each in spoken:
                if each.start is None:
                    problems.append(Problem(source, each.line, "no times; left out of audio work"))
                elif each.end is None and len(starts) > 1 and each.start <= starts[-2]:
                    cause = "no end, though the file has another utterance from here on"
                    problems.append(Problem(source, each.line, f"{cause}; left out of audio work"))
                else:
                    clips[recording.media.absolute()].append(Clip(each.id, each.start, each.end))
    return dict(clips)


def waves_of(work: MediaWork, remarks: list[Remark]) -> Iterator[tuple[Clip, Samples]]:
    """Decode the media, and `cut` it."""
    try:
        yield from cut(read_audio(work.path), work.clips, remarks)
    except MediaError as error:
        remarks.append(Remark(None, f"{error}; recording left out"))


def cut(
    audio: Audio, clips: Iterable[Clip], remarks: list[Remark]
) -> Iterator[tuple[Clip, Samples]]:
    """Each usable clip with its real end, and its samples. Any change or loss joins `remarks`."""
    length = len(audio.samples) / SAMPLE_RATE
    if audio.damage:
        remarks.append(Remark(None, audio.damage))
    for clip in (part for each in clips for part in _parts(each, audio)):
        end = length if clip.end is None else min(clip.end, length)
        wave = audio.samples[round(clip.start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        if clip.start >= length:
            fault = f"starts past the end of the media, at {length:.2f} s"
        elif len(wave) < MIN_SECONDS * SAMPLE_RATE:
            fault = f"has zero length, or under {MIN_SECONDS} s"
        elif any(first < end and clip.start < last for first, last in audio.gaps):
            fault = "falls in a damaged stretch of the media"
        elif not np.isfinite(np.dot(wave, wave)):
            fault = "has samples that are not numbers"
        else:
            if clip.end is not None and clip.end > length + END_TOLERANCE_SECONDS:
                past = f"utterance ends past the end of the media; clipped to {length:.2f} s"
                remarks.append(Remark(clip.id, past))
            yield dataclasses.replace(clip, end=end), wave
            continue
        remarks.append(Remark(clip.id, f"utterance {fault}; left out"))


def _parts(clip: Clip, audio: Audio) -> list[Clip]:
    if not clip.by_voice:
        return [clip]
    spans = enumerate(voiced_spans(audio.samples, SAMPLE_RATE), 1)
    return [Clip(utterance_id(clip.id, number), *span) for number, span in spans]
