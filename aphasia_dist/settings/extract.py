"""Settings of `aphasia extract`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from aphasia_dist.settings.corpus import CorpusSettings
from aphasia_dist.settings.schema import Settings, setting


@dataclass(frozen=True, kw_only=True)
class RecognizerSettings(Settings):
    """What a recognizer is made of."""

    recognizer: str = setting(
        "a CTC model or a trained recognizer: folder or hub name", "facebook/wav2vec2-base-960h"
    )
    lm_text: Path | None = setting("text or ARPA file in place of its language model", None)
    lexicon: Path | None = setting("pronunciations: a word and its units on each line", None)
    acoustic_scale: float | None = setting(
        "weight of the network (default: 1, or 0.1 for a hybrid)", None, at_least=0.01, at_most=2
    )
    lm_scale: float = setting("weight of the language model", 1.0, at_least=0, at_most=4)
    beam: float = setting("width of the search, in nats", 12.0, at_least=1, at_most=40)


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Settings):
    """How and where a network is run."""

    precision: Literal["auto", "int8", "bf16", "fp32"] = setting(
        "arithmetic of the network", "auto"
    )
    device: Literal["auto", "cpu", "cuda"] = setting("where the network runs", "auto")
    runner: Literal["auto", "ray", "process"] = setting("Ray tasks, or this process alone", "auto")
    workers: int | None = setting("most cores to use (default: all)", None, at_least=1)


@dataclass(frozen=True, kw_only=True)
class ComputeSettings(NetworkSettings):
    """How and where a recognizer is run."""

    engine: Literal["native", "kaldi"] = setting("search for the strong posteriors", "native")


@dataclass(frozen=True, kw_only=True)
class ExtractSettings(ComputeSettings, RecognizerSettings, CorpusSettings):
    """Turn a corpus into shards of weak and strong posteriorgrams."""
