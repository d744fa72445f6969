"""Settings of `aphasia finetune` and `aphasia transcribe`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from aphasia_dist.settings.corpus import CorpusSettings
from aphasia_dist.settings.extract import NetworkSettings
from aphasia_dist.settings.schema import Settings, setting
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.settings.voices import VoiceSettings

MODEL_HELP = (
    "a folder, a hub name, models:/NAME@ALIAS, or whisper, wav2vec2, nemo, speechbrain or parakeet"
)


@dataclass(frozen=True, kw_only=True)
class SpeechSettings(CorpusSettings):
    """Whose speech a recognizer is given."""

    tier: tuple[str, ...] = setting(
        "whose speech counts: participant, all, or a code such as INV (default: participant)", ()
    )
    language: str | None = setting("of the speech, such as en (default: the corpus's)", None)


@dataclass(frozen=True, kw_only=True)
class RecipeSettings(Settings):
    """All that decides a fine-tuning's result, besides its data and its length."""

    text: Literal["verbatim", "target"] = setting("train on what was said, or meant", "verbatim")
    batch_size: int = setting("utterances in a step, over all workers", 16, at_least=1)
    learning_rate: float | None = setting(
        "at its peak (default: the model's own)", None, at_least=1e-9, at_most=1
    )
    warmup: float = setting("share of the steps in which it rises", 0.1, at_least=0, at_most=0.9)
    weight_decay: float = setting("of AdamW", 1e-6, at_least=0, at_most=1)
    dropout: float | None = setting(
        "chance of dropping a value (default: the model's own)", None, at_least=0, at_most=0.9
    )
    masking: bool = setting("mask times and frequencies (default: on)", True)
    frozen_epochs: int = setting("before the convolutions learn too", 2, at_least=0)
    lora_rank: int = setting("train only adapters of this rank; 0 trains all", 0, at_least=0)
    gradient_checkpointing: bool = setting("recompute layers to save memory", False)
    pad: bool | None = setting("keep Whisper's 30 s input (default: in very short runs)", None)
    paper: bool = setting("the paper's learning rate and dropout, and no added examples", False)

    def taught(self, said: str, meant: str) -> str:
        return meant if self.text == "target" else said


@dataclass(frozen=True, kw_only=True)
class FinetuneSettings(RecipeSettings, TrainingSettings, SpeechSettings):
    """Fine-tune a speech recognizer on a corpus."""

    model: str = setting(MODEL_HELP)
    epochs: int = setting("most passes over the training data", 10, at_least=1)
    checkpoint_seconds: float = setting("time between checkpoints", 300.0, at_least=0)
    export: bool = setting("also write NeMo's or SpeechBrain's own format", False)


@dataclass(frozen=True, kw_only=True)
class TranscribeSettings(VoiceSettings, NetworkSettings, SpeechSettings):
    """Transcribe a corpus's utterances, or recordings that have no transcript."""

    corpus: tuple[Path, ...] = setting(
        "recordings, transcripts, folders of either, or a table", positional=True
    )
    model: str = setting(MODEL_HELP)
