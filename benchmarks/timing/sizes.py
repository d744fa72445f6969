"""How much speech each command is given."""

from typing import NamedTuple


class Size(NamedTuple):
    recordings: int
    seconds_each: float  # 0 is one utterance

    @property
    def is_large(self) -> bool:
        return self.recordings * self.seconds_each > 600


SIZES = {
    "utterance": Size(1, 0),
    "recording": Size(1, 60),
    "pilot": Size(12, 15),  # about the least on which a model can be trained
    "half-hour": Size(30, 60),
    "five-hours": Size(300, 60),
}
