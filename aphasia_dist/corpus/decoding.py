"""Decoding with FFmpeg, in this process. `audio.py` calls it in one of its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from aphasia_dist.corpus.channels import Phase, in_phase
from aphasia_dist.corpus.truncation import is_cut_off

Samples = NDArray[np.float32]
Frames = Iterator[av.AudioFrame]

SAMPLE_RATE = 16_000
MAX_MEDIA_HOURS = 5
GAP_SECONDS = 0.1  # time stamps that run ahead by more than this mean that audio was lost
# Without these, FFmpeg would follow a playlist named `x.mp4` to other files and hosts.
OPEN_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,wav,w64,flac,mp3,ogg,aac,aiff,matroska,avi,mpeg,asf,nistsphere",
}


class MediaError(Exception):
    """A media file gives no usable audio. The message is the cause."""


@dataclass(frozen=True)
class Audio:
    samples: Samples
    gaps: tuple[tuple[float, float], ...]  # seconds that did not decode, filled with silence
    damage: str | None  # what was wrong with a file that decoded in part


def decode(path: Path) -> Audio:
    try:
        if path.stat().st_size == 0:
            raise MediaError("the media file is empty")
        _check_length(path)
        phase = Phase()
        with _open(path) as container:
            audio = _decode(container, is_cut_off(path), phase.watch)
        if not phase.is_opposed:
            return audio
        del audio  # before as much memory is taken again
        with _open(path) as container:
            return _decode(container, is_cut_off(path), in_phase)
    except (av.FFmpegError, OSError) as error:
        raise MediaError(f"the media file cannot be read: {error.strerror}") from None
    except MemoryError:
        raise MediaError("the decoded media does not fit in memory") from None


def header_seconds(path: Path) -> float:
    try:
        with _open(path) as container:
            return (container.duration or 0) / av.time_base
    except (av.FFmpegError, OSError):
        return 0.0


def header_rate(path: Path) -> int:
    try:
        with _open(path) as container:
            return next((stream.rate for stream in container.streams.audio), 0)
    except (av.FFmpegError, OSError):
        return 0


def _open(path: Path) -> InputContainer:
    return av.open(str(path.absolute()), container_options=OPEN_OPTIONS)


def _check_length(path: Path) -> None:
    """A header may be wrong, but packets can be counted in a small part of the time to decode."""
    if header_seconds(path) > MAX_MEDIA_HOURS * 3600:
        with _open(path) as container:
            for stream in container.streams.audio[:1]:
                ticks = sum(packet.duration or 0 for packet in container.demux(stream))
                _check_seconds(float(ticks * (stream.time_base or 0)))


def _check_seconds(seconds: float) -> None:
    if seconds > MAX_MEDIA_HOURS * 3600:
        raise MediaError(f"the media is longer than the limit of {MAX_MEDIA_HOURS} hours")


def _decode(
    container: InputContainer, lacks_its_end: bool, through: Callable[[Frames], Frames]
) -> Audio:
    if not container.streams.audio:
        raise MediaError("the media file has no sound")
    stream = container.streams.audio[0]
    stated = (
        float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0
    )
    origin = (container.start_time or 0) / av.time_base
    decoded = bytearray()  # grows in place, where joining a list would double the memory
    gaps = []
    errors: list[av.FFmpegError] = []
    for frame in _resampled(through(_frames(container, errors))):
        seconds = len(decoded) / 4 / SAMPLE_RATE
        due = seconds if frame.time is None else frame.time - origin
        _check_seconds(max(seconds, due))
        if due - seconds > GAP_SECONDS:
            if decoded:  # sound that starts after the picture is no damage
                gaps.append((seconds, due))
            decoded += bytes(4 * round((due - seconds) * SAMPLE_RATE))
        decoded += memoryview(frame.planes[0])[: 4 * frame.samples]
    if not decoded:
        raise MediaError("the media file holds no audio that can be decoded")

    samples = np.frombuffer(decoded, np.float32)
    seconds = len(samples) / SAMPLE_RATE
    damage = None
    if stated > seconds + 1 and container.duration_estimation_method != "bitrate":  # a guess
        damage = f"the media file is truncated: {seconds:.1f} of {stated:.1f} s decode"
    elif errors or gaps or lacks_its_end:
        damage = f"the media file is damaged or truncated; {seconds:.1f} s decode"
    return Audio(samples, tuple(gaps), damage)


def _frames(container: InputContainer, errors: list[av.FFmpegError]) -> Frames:
    """Every frame that decodes. The reasons why others did not are added to `errors`."""
    try:
        for packet in container.demux(container.streams.audio[0]):
            try:
                yield from packet.decode()
            except av.FFmpegError as error:
                errors.append(error)
    except av.FFmpegError as error:
        errors.append(error)


def _resampled(frames: Frames) -> Frames:
    # Files that were joined can change rate or channels midway, which one resampler refuses.
    for _, run in groupby(frames, lambda frame: (frame.sample_rate, frame.layout.name)):
        resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        for frame in run:
            yield from resampler.resample(frame)
        yield from resampler.resample(None)
