"""What a report shows of a recording's voices, so that the choice can be checked by ear."""

import base64
from dataclasses import dataclass, replace
from shlex import quote

import numpy as np

from aphasia_dist.corpus.audio import SAMPLE_RATE, MediaError, Samples, as_mp3, read_audio
from aphasia_dist.corpus.records import Recording
from aphasia_dist.diarization.dialogue import Dialogue

MAX_DETAILED = 30  # recordings with clips, which take 0.2 MB each
SAMPLE_SECONDS = 6


@dataclass(frozen=True)
class VoicesView:
    dialogue: Dialogue
    mp3s: dict[int, str]  # base64, by voice
    flags: dict[int, str]  # that would make each voice the participant

    def to_share(self) -> VoicesView:
        """Without sound, or the recording's name."""
        return VoicesView(replace(self.dialogue, spans={}), {}, {})


def samples_of(recording: Recording) -> Samples | None:
    try:
        return read_audio(recording.media).samples if recording.media else None
    except MediaError:  # it has gone since it was heard
        return None


def voices_view(name: str, dialogue: Dialogue, samples: Samples | None) -> VoicesView:
    """Without `samples`, there is nothing to listen to."""
    numbers = [voice.number for voice in dialogue.voices]
    flags = {number: f"--participant {quote(f'{name}={number}')}" for number in numbers}
    if samples is None or len(numbers) < 2:
        return VoicesView(dialogue, {}, flags)
    return VoicesView(dialogue, {each: _sample(dialogue, each, samples) for each in numbers}, flags)


def _sample(dialogue: Dialogue, voice: int, samples: Samples) -> str:
    """Of its longest spans, which are the surest to be its own."""
    own = [span for span in dialogue.spans.values() if span.voice == voice]
    longest = sorted(own, key=lambda span: -span.speech_seconds)[:SAMPLE_SECONDS]
    waves = [samples[round(s.start * SAMPLE_RATE) : round(s.end * SAMPLE_RATE)] for s in longest]
    return base64.b64encode(as_mp3(np.concatenate(waves)[: SAMPLE_SECONDS * SAMPLE_RATE])).decode()
