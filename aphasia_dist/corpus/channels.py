"""Stereo whose two channels would cancel in a mix, as a miswired microphone or cable records it."""

from collections.abc import Iterator

import av
import numpy as np

FRAMES_BETWEEN_LOOKS = 16
OPPOSED_RATIO = 3  # of the difference's energy to the sum's: a correlation under -0.5


class Phase:
    """Watches frames go by, and tells whether their channels were opposed."""

    def __init__(self) -> None:
        self._sum = self._difference = 0.0

    @property
    def is_opposed(self) -> bool:
        return self._difference > OPPOSED_RATIO * self._sum

    def watch(self, frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        for number, frame in enumerate(frames):
            if number % FRAMES_BETWEEN_LOOKS == 0 and _is_stereo(frame):
                left, right = _channels(frame)
                with np.errstate(invalid="ignore"):
                    self._sum += (left + right).var()
                    self._difference += (left - right).var()
            yield frame


def in_phase(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Each stereo frame as the mix of its left channel and its right one inverted."""
    for frame in frames:
        if _is_stereo(frame):
            left, right = _channels(frame)
            samples = ((left - right) / 2).astype(np.float32)
            mix = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            mix.sample_rate, mix.pts, mix.time_base = frame.sample_rate, frame.pts, frame.time_base
            yield mix
        else:
            yield frame


def _is_stereo(frame: av.AudioFrame) -> bool:
    return frame.layout.nb_channels == 2 and frame.samples > 0


def _channels(frame: av.AudioFrame) -> np.ndarray:
    """(2, time), with full scale at 1."""
    samples = frame.to_ndarray()
    scale = 1 if samples.dtype.kind == "f" else 2 ** (frame.format.bits - 1)
    return (samples if frame.format.is_planar else samples.reshape(-1, 2).T) / np.float64(scale)
