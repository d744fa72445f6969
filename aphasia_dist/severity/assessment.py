"""One recording's estimate, or the reason why it gets none."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.corpus.audio import is_narrowband
from aphasia_dist.corpus.bands import band_of
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.seen_people import seen_by_any
from aphasia_dist.diarization.dialogue import Dialogue
from aphasia_dist.severity.estimator import cnn_summary
from aphasia_dist.severity.model import SeverityModel
from aphasia_dist.severity.speech import Speech
from aphasia_dist.severity.summary import mean_mismatch, summarise
from aphasia_dist.severity.timing import MIN_SPEECH_SECONDS, timing

SCHEMA = pl.Schema(
    dict.fromkeys(["recording", "person"], pl.String())
    | dict.fromkeys(["predicted_aq", "aq_low", "aq_high", "probability_high"], pl.Float64())
    | {"speech_seconds": pl.Float64(), "band": pl.String(), "no_estimate": pl.String()}
    | dict.fromkeys(["words_per_minute", "pause_share", "mean_pause_seconds", "aq"], pl.Float64())
    | {"visit": pl.String(), "date": pl.Date(), "seen_in_training": pl.Boolean()}
    | {"all_voices_scored": pl.Boolean(), "caution": pl.String()}
    | {"voices": pl.Int64(), "participant_voice": pl.Int64(), "other_speech_seconds": pl.Float64()}
)
# Of novelty. New people like the training group are between about 0.5 and 1.15.
SAME_RECORDING_BELOW, UNUSUAL_ABOVE, NO_ESTIMATE_ABOVE = 0.05, 1.25, 3.0
UNUSUAL = "the speech or its recording differs from the training data, so the interval may not hold"
NARROW = (
    "the recording has a telephone's sample rate, which lowers the estimate unless the model was "
    "trained on such"
)
UNLIKE = (
    "the speech is unlike all that the model was trained on; "
    "it needs a model with more people of this severity, language and microphone"
)
INCOMPLETE = "part of the recording could not be used"


class Assessor:
    def __init__(self, model: SeverityModel) -> None:
        self.model = model
        tuning = Tuning.of(model.recognizer.checkpoint)
        self.seen = [model.seen, *(tuning.seen if tuning else [])]
        self.cnn: Callable[[Speech], Any] | None = None

    def __call__(
        self,
        recording: Recording,
        speech: Speech,
        is_whole: bool,
        is_named: bool = True,
        dialogue: Dialogue | None = None,
    ) -> dict[str, Any]:
        """A row of `SCHEMA`. Of a recording without a name, it is unknown who speaks."""
        times = timing(speech)
        seen = seen_by_any(self.seen, recording.person, recording.name) if is_named else None
        row = {name: getattr(recording, name) for name in ("person", "aq", "visit", "date")}
        row |= times.measures() | {
            "recording": recording.name,
            "seen_in_training": seen,
            "all_voices_scored": recording.is_bare,
        }
        if dialogue:
            row |= _voice_columns(dialogue)
            if not dialogue.choice:
                return row | {"no_estimate": dialogue.doubt}
        if times.speech_seconds < MIN_SPEECH_SECONDS:
            heard = f"{times.speech_seconds:.0f} s heard, {MIN_SPEECH_SECONDS} s needed"
            return row | {"no_estimate": f"too little speech ({heard})"}
        summary = summarise(speech)
        novelty = self.model.reference.predict([summary])[1][0]
        if novelty < SAME_RECORDING_BELOW:  # whatever it is now called
            row["seen_in_training"] = True
        cautions = [UNUSUAL] * bool(novelty > UNUSUAL_ABOVE) + [INCOMPLETE] * (not is_whole)
        cautions += [NARROW] * bool(recording.media and is_narrowband(recording.media))
        if dialogue and dialogue.doubt:
            cautions.append(dialogue.doubt)
        # Another language is no more novel than another microphone, but it forms no words.
        is_unintelligible = mean_mismatch(summary) > np.quantile(self.model.group["mismatch"], 0.95)
        if novelty > (UNUSUAL_ABOVE if is_unintelligible else NO_ESTIMATE_ABOVE):
            return row | {"no_estimate": UNLIKE}
        if self.model.cnn_weights:
            summary = cnn_summary(self._window_scores(speech, self.model.cnn_weights))
        row |= self.model.estimator([summary]).row(0, named=True)
        return row | {
            "band": band_of(round(row["predicted_aq"], 1)),
            "caution": "; ".join(cautions) or None,
        }

    def _window_scores(self, speech: Speech, weights: Path) -> list[float]:
        if self.cnn is None:
            from aphasia_dist.severity.cnn_scorer import CnnScorer  # loads torch

            grams = speech.stretches[0].grams
            units = grams.weak.shape[1]
            self.cnn = CnnScorer(self.model.architecture, weights, units, grams.frame_seconds)
        return self.cnn(speech).tolist()


def _voice_columns(dialogue: Dialogue) -> dict[str, Any]:
    chosen = dialogue.choice and dialogue.choice.voice
    others = [each.speech_seconds for each in dialogue.voices if each.number != chosen]
    return {
        "all_voices_scored": not others,
        "voices": len(dialogue.voices),
        "participant_voice": chosen,
        "other_speech_seconds": float(sum(others)),
    }
