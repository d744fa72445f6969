"""Settings of `aphasia train-recognizer`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from aphasia_dist.settings.asr import SpeechSettings
from aphasia_dist.settings.schema import setting
from aphasia_dist.settings.training import TrainingSettings


@dataclass(frozen=True, kw_only=True)
class TrainRecognizerSettings(TrainingSettings, SpeechSettings):
    """Train a phone recognizer on unimpaired speech, for `extract --recognizer`."""

    kind: Literal["tdnn-blstm", "ctc"] = setting("the paper's hybrid, or a pretrained encoder")
    lexicon: Path | None = setting("pronunciations (default: English or Cantonese)", None)
    size: Literal["full", "small"] = setting("of the hybrid: the paper's, or for a laptop", "full")
    secondary_weight: float = setting(
        "of each corpus after the first, in the hybrid's loss", 0.5, at_least=0, at_most=1
    )
    encoder: str | None = setting(
        "for ctc: a wav2vec2 or Whisper model (default: by the language)", None
    )
    frozen_layers: int | None = setting(
        "for ctc: lower layers that do not learn (default: by the encoder)", None, at_least=0
    )
    epochs: int = setting("most passes over the training data", 12, at_least=1)
    batch_size: int | None = setting(
        "samples in a step, over all workers (default: by the kind)", None, at_least=1
    )
    learning_rate: float | None = setting(
        "at its peak (default: by the kind)", None, at_least=1e-9, at_most=1
    )
    dropout: float = setting("chance of dropping a value", 0.1, at_least=0, at_most=0.9)


def default_encoder(language: str) -> str:
    is_english = language.lower().partition("-")[0] in ("en", "eng")
    return "facebook/wav2vec2-base-960h" if is_english else "openai/whisper-small"
