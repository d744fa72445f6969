"""Any media file as 16 kHz mono samples."""

import io
from pathlib import Path

import av
import numpy as np

from aphasia_dist.corpus import decoding
from aphasia_dist.corpus.decoding import SAMPLE_RATE as SAMPLE_RATE
from aphasia_dist.corpus.decoding import Audio as Audio
from aphasia_dist.corpus.decoding import MediaError as MediaError
from aphasia_dist.corpus.decoding import Samples as Samples
from aphasia_dist.corpus.isolation import Crashed, isolated

NARROWBAND_RATE = 12_000


def read_audio(path: Path) -> Audio:
    """Decode the first audio track, on the clock that a player shows."""
    try:
        return isolated(decoding.decode, path)
    except Crashed as crash:
        raise MediaError(f"the media file crashes the decoder ({crash})") from None


def stated_seconds(path: Path) -> float:
    """The length that the header claims, or 0. Only for planning: headers can be wrong."""
    try:
        return isolated(decoding.header_seconds, path)
    except Crashed:
        return 0.0


def is_narrowband(path: Path) -> bool:
    """Whether it is sampled as a telephone is, too slowly to hold the hiss of consonants."""
    try:
        return 0 < isolated(decoding.header_rate, path) <= NARROWBAND_RATE
    except Crashed:
        return False


def normalised(wave: Samples) -> Samples:
    """Zero mean and unit variance, so that the recording level does not matter."""
    return (wave - wave.mean()) / np.sqrt(wave.var() + np.float32(1e-12))


def at_full_scale(wave: Samples) -> Samples:
    return wave / max(np.abs(wave).max(), np.float32(1e-9))


def as_mp3(wave: Samples) -> bytes:
    """At a comfortable level, in the one format that every browser plays."""
    level = np.nan_to_num(wave * (0.8 / max(np.abs(wave).max(), 1e-6)))
    encoded = io.BytesIO()
    with av.open(encoded, "w", format="mp3") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, {"b": "40k"}, layout="mono")
        frame = av.AudioFrame.from_ndarray(level[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return encoded.getvalue()
