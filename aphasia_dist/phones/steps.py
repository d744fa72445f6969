"""The steps of a stage. Each writes one file, whole or not at all, and is skipped if it exists."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.files import write_atomically
from aphasia_dist.posteriors.kaldi import run_kaldi


class Step(ABC):
    output: Path
    seconds: float  # of the audio that it works on

    @abstractmethod
    def content(self) -> bytes: ...

    def run(self) -> None:
        if not self.output.exists():
            write_atomically(self.output, self.content())


def npy_bytes(array: NDArray[np.generic]) -> bytes:
    np.save(saved := io.BytesIO(), array)
    return saved.getvalue()


#: Runs steps side by side, in this process or on a cluster, and returns when all are done.
Spread = Callable[[Sequence[Step]], None]


@dataclass(frozen=True)
class KaldiStep(Step):
    """A program that runs in the output's folder, and prints the output."""

    output: Path
    command: str
    seconds: float = 0

    def content(self) -> bytes:
        return run_kaldi(*self.command.split(), folder=self.output.parent)


class Steps:
    """The fan-out's job."""

    def start(self, threads: int) -> Callable[[Sequence[Step]], None]:
        def run_all(steps: Sequence[Step]) -> None:
            for step in steps:
                step.run()

        return run_all
