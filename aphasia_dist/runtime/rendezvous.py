"""How Ray Train's workers find each other: through a file, not through torch's TCP store.

That store listens on every interface and asks for no token.
"""

import os
import uuid
from pathlib import Path
from typing import Any

import ray.train
import torch
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import TorchConfig

_TorchBackend: Any = TorchConfig().backend_cls


class _BackendWithoutGroup(_TorchBackend):
    def on_start(self, worker_group: Any, backend_config: TorchConfig) -> None:
        """Ray Train would open the store here."""


class WithoutProcessGroup(TorchConfig):
    @property
    def backend_cls(self) -> type:
        return _BackendWithoutGroup


def join_process_group(folder: Path, device: torch.device) -> None:
    """Called by each worker. All must see `folder`."""
    context = ray.train.get_context()
    rank, size = context.get_world_rank(), context.get_world_size()
    # DeepSpeed reads these, and takes the local rank for the number of its GPU.
    local_rank = context.get_local_rank() if device.index is None else device.index
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(size), LOCAL_RANK=str(local_rank))
    name = broadcast_from_rank_zero(uuid.uuid4().hex)  # a lost group leaves its file behind
    store = torch.distributed.FileStore(str(folder / name), size)  # type: ignore[attr-defined]
    torch.distributed.init_process_group(
        "nccl" if device.type == "cuda" else "gloo",
        store=store,
        rank=rank,
        world_size=size,
        device_id=device if device.type == "cuda" else None,  # else NCCL guesses it from the rank
    )
