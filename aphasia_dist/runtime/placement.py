"""Dividing a cluster among trainings."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from aphasia_dist.problems import UserError
from aphasia_dist.settings.training import TrainingSettings

Nodes = Sequence[Mapping[str, float]]
RETURN_SECONDS = 60  # for a lost node, after which a training goes on with fewer workers


@dataclass(frozen=True)
class Placement:
    side_by_side: int  # trainings
    cores: int  # of each worker
    on_gpus: bool  # one to a worker


def place(nodes: Nodes, runs: int, settings: TrainingSettings) -> Placement:
    """`nodes` holds each node's resources. Refuses what Ray would wait for without end."""
    has_gpus = any(node.get("GPU") for node in nodes)
    on_gpus = settings.device == "cuda" or (settings.device == "auto" and has_gpus)
    if (room := _room(nodes, 1, on_gpus)) < settings.workers:
        kind = "GPU" if on_gpus else "core"
        remedy = f"use --workers {room}" if room else "add one, or change --device"
        raise UserError(
            f"each of the {settings.workers} workers needs a {kind}, "
            f"and the cluster has {room}: {remedy}"
        )
    side_by_side = min(runs, room // settings.workers)
    cores = 1
    while _room(nodes, cores + 1, on_gpus) >= side_by_side * settings.workers:
        cores += 1
    return Placement(side_by_side, cores, on_gpus)


class Staffing:
    """Places trainings on a cluster that has had room for them, while its nodes come and go."""

    def __init__(self, nodes: Nodes, runs: int, settings: TrainingSettings) -> None:
        self.runs, self.on_gpus = runs, place(nodes, runs, settings).on_gpus
        self.settings = replace(settings, device="cuda" if self.on_gpus else "cpu")
        self.whole_at = time.monotonic()

    def now(self, nodes: Nodes) -> tuple[int, Placement] | None:
        """The workers of each training, and their place. None while a lost node may yet return."""
        workers = min(self.settings.workers, _room(nodes, 1, self.on_gpus))
        if workers == self.settings.workers:
            self.whole_at = time.monotonic()
        elif time.monotonic() - self.whole_at < RETURN_SECONDS:
            return None
        return workers, place(nodes, self.runs, replace(self.settings, workers=workers or 1))


def _room(nodes: Nodes, cores: int, on_gpus: bool) -> int:
    """The number of workers that fit."""
    return sum(
        int(min(node.get("CPU", 0) // cores, node.get("GPU", 0) if on_gpus else float("inf")))
        for node in nodes
    )
