"""What decides a severity model's result, besides its data. `aphasia tune` varies these."""

from dataclasses import dataclass

from aphasia_dist.problems import UserError
from aphasia_dist.settings.schema import Settings, setting

PARTS = ("vowel_mean", "mean", "deviation", "timing", "mismatch")


@dataclass(frozen=True, kw_only=True)
class RegressionRecipe(Settings):
    """The shares are what each part of a summary counts for in the distance between recordings."""

    vowel_mean_share: float = setting(
        "regression: weight of the hidden layers' mean over vowels", 0.46, at_least=0, at_most=100
    )
    mean_share: float = setting("of their mean over speech", 0.23, at_least=0, at_most=100)
    deviation_share: float = setting("of their deviation", 0.23, at_least=0, at_most=100)
    timing_share: float = setting("of pauses and rates", 0.06, at_least=0, at_most=100)
    # It counts for little because noise raises it.
    mismatch_share: float = setting("of weak against strong", 0.02, at_least=0, at_most=100)
    sharpness: float | None = setting(
        "regression: of its kernel (default: by leaving people out)",
        None,
        at_least=1e-3,
        at_most=100,
    )
    ridge: float | None = setting(
        "regression: its penalty (default: by leaving people out)", None, at_least=1e-6, at_most=1e3
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not any(self.shares.values()):
            raise UserError("the regression's shares are all 0: raise one, such as --timing-share")

    @property
    def shares(self) -> dict[str, float]:
        return {part: getattr(self, f"{part}_share") for part in PARTS}


@dataclass(frozen=True, kw_only=True)
class CnnRecipe(Settings):
    """The defaults are those of Qin et al., section 4.2.3."""

    learning_rate: float | None = setting(
        "CNN: of Adam (default: 0.001 if siamese, else 0.0001)", None, at_least=1e-9, at_most=1
    )
    weight_decay: float = setting("CNN: of Adam", 5e-4, at_least=0, at_most=1)
    batch_size: int = setting("CNN: windows in a step, over all workers", 64, at_least=2)
    dropout: float = setting("CNN: chance of dropping a value", 0.5, at_least=0, at_most=0.9)
