"""What fine-tuning and transcription ask of a family of recognizers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from aphasia_dist.acoustic.batching import BATCH_SECONDS
from aphasia_dist.acoustic.checkpoint import Checkpoint
from aphasia_dist.acoustic.protocol import AcousticModel
from aphasia_dist.problems import UserError

PAPER_LEARNING_RATE, PAPER_DROPOUT = 1e-4, 0.1


@dataclass(frozen=True)
class Target:
    units: list[int]
    is_whole: bool = True  # False if characters outside the vocabulary were dropped


@dataclass(frozen=True)
class Heard:
    text: str
    looped: bool = False  # whether the decoder's runaway loop was cut
    words: Sequence[tuple[float, str]] = ()  # if asked for: when each was said, in seconds


#: Takes utterances of any level. No result may depend on the others. Safe to call from threads.
#: One that `pads_input` also takes `timed=True`, and then gives `words`.
Transcriber = Callable[..., list[Heard]]


class Backbone(ABC):
    """A checkpoint's way of being trained and run. It holds no weights, and can be pickled."""

    #: The defaults of fine-tuning, unless the paper's harm this family.
    learning_rate, dropout = PAPER_LEARNING_RATE, PAPER_DROPOUT
    #: The longest utterance that it takes.
    max_seconds = 30.0
    #: How much audio a transcriber is best given at a time.
    batch_seconds: float = BATCH_SECONDS
    #: Whether every utterance costs as much as the longest, so that it pays to join them.
    pads_input = False
    #: Names in the `state_dict` that repeat another's array, and are not saved.
    tied: tuple[str, ...] = ()

    def __init__(self, checkpoint: Checkpoint, language: str | None = None) -> None:
        """`language` is the speech's, as a BCP 47 tag such as `en`, if it is known."""
        self.checkpoint, self.language = checkpoint, language

    @abstractmethod
    def target(self, text: str) -> Target:
        """`text` is lower-case words without punctuation, and may be empty."""

    @abstractmethod
    def fits(self, units: Sequence[int], samples: int) -> bool:
        """Whether the network can give these units for so many samples, at a finite loss."""

    @abstractmethod
    def network(self, dropout: float = 0.0, masks: bool = False) -> nn.Module:
        """In fp32 on the CPU. Its `state_dict` is what `model.safetensors` holds.

        While it is in training mode, it drops out and, if `masks`, masks times and frequencies.
        """

    @abstractmethod
    def front_end(self, network: nn.Module) -> list[nn.Module]:
        """The convolutions before the layers, which are frozen at first."""

    @abstractmethod
    def layers(self, network: nn.Module) -> list[nn.Module]:
        """The repeated blocks, which LoRA adapts and gradient checkpointing recomputes."""

    @abstractmethod
    def losses(
        self, network: nn.Module, waves: Sequence[Tensor], targets: Sequence[Tensor]
    ) -> Tensor:
        """(utterances,): each one's loss per unit. Waves are (samples,), and peak at 1.

        All is on the network's device, and may be under autocast. For ZeRO-3's sake, parameters
        are used only by calling their modules.
        """

    @abstractmethod
    def transcriber(self, device: str, precision: str) -> Transcriber:
        """The arguments are the user's, and may be `auto`."""

    def acoustic_model(self, device: str, precision: str) -> AcousticModel:
        """For `extract`. `device` is cpu or cuda, and `precision` bf16 or fp32."""
        raise UserError(f"recognizer '{self.checkpoint.name}' is not a CTC model")

    def tuned_config(self, pads: bool) -> dict[str, Any]:
        """The `config.json` of a model that was tuned from this one. `pads` is `--pad`."""
        return self.checkpoint.config

    def export(self, folder: Path) -> None:  # noqa: B027
        """Write the library's own format, if the library cannot open our folder as it is."""


def backbone_of(checkpoint: Checkpoint, language: str | None = None) -> Backbone:
    """Of a recognizer that writes words."""
    if checkpoint.has_phones:
        raise UserError(
            f"'{checkpoint.name}' is a phone recognizer, which is for `aphasia extract`"
        )
    return any_backbone(checkpoint, language)


def any_backbone(checkpoint: Checkpoint, language: str | None = None) -> Backbone:
    module = import_module(f"aphasia_dist.acoustic.backbones.{checkpoint.family}")
    return module.BACKBONE(checkpoint, language)
