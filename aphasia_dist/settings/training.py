"""Settings that every command that trains a network shares."""

from dataclasses import dataclass
from typing import Literal

from aphasia_dist.problems import UserError
from aphasia_dist.settings.model_names import check_name
from aphasia_dist.settings.schema import Settings, setting


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(Settings):
    """How long, how and where a network is trained."""

    epochs: int = setting("most passes over the training data", 50, at_least=1)
    patience: int = setting("stop after this many epochs without a better score", 5, at_least=1)
    seed: int = setting("seed of all random choices", 0, at_least=0, at_most=2**31 - 1)
    workers: int = setting("data-parallel workers for one training", 1, at_least=1)
    zero_stage: int = setting(
        "DeepSpeed splits optimizer state (1), gradients (2) and weights (3) among workers",
        0,
        at_least=0,
        at_most=3,
    )
    precision: Literal["auto", "bf16", "fp32"] = setting("arithmetic of training", "auto")
    device: Literal["auto", "cpu", "cuda"] = setting("where the network runs", "auto")
    runner: Literal["auto", "ray", "process"] = setting("Ray Train, or this process alone", "auto")
    checkpoint_seconds: float = setting("time between checkpoints", 60.0, at_least=0)
    register: str | None = setting("add the model to the registry under this name", None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.register:
            check_name(self.register)
        if self.runner == "process" and self.uses_deepspeed:
            raise UserError("--workers and --zero-stage need Ray: leave out --runner process")

    @property
    def uses_deepspeed(self) -> bool:
        return self.workers > 1 or self.zero_stage > 0
