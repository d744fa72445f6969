"""How a learning rate changes over a training."""

import math


def warm_then_cosine(progress: float, warmup: float) -> float:
    """Up in a line for the share `warmup` of the training, then down to 0."""
    if progress < warmup:
        return progress / warmup
    return (1 + math.cos(math.pi * (progress - warmup) / (1 - warmup))) / 2
