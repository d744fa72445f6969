"""Matrix products on a CPU, in float32, bf16 or int16, between float32 arrays."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from aphasia_dist.acoustic.hybrid import int16_kernels
from aphasia_dist.acoustic.int8_kernels import Floats


class Products(Protocol):
    def pack(self, matrix: Floats) -> Any:
        """The form in which `multiply` takes it, worth keeping when it is used again."""

    def multiply(self, left: Any, right: Any, out: Floats, add: bool = False) -> None:
        """`out = left @ right.T`, or `+=`."""

    def apply(self, rows: Floats, right: Any, out: Floats, add: bool = False) -> None:
        """The same, for a left side that is used once."""
        self.multiply(self.pack(rows), right, out, add)


@dataclass(frozen=True)
class FloatProducts(Products):
    dtype: torch.dtype

    def pack(self, matrix: Floats) -> Tensor:
        return torch.from_numpy(matrix).to(self.dtype)

    def multiply(self, left: Tensor, right: Tensor, out: Floats, add: bool = False) -> None:
        target = torch.from_numpy(out)
        if self.dtype == torch.float32:
            target.addmm_(left, right.T, beta=int(add))
        else:
            (target.add_ if add else target.copy_)(left @ right.T)


class Int16Products(Products):
    def pack(self, matrix: Floats) -> Any:
        if matrix.strides[0] < matrix.strides[1]:
            return int16_kernels.pack_columns(np.ascontiguousarray(matrix.T))
        return int16_kernels.pack_rows(np.ascontiguousarray(matrix))

    def multiply(self, left: Any, right: Any, out: Floats, add: bool = False) -> None:
        int16_kernels.multiply(left[0], left[1], right[0], right[1], out, add)

    def apply(self, rows: Floats, right: Any, out: Floats, add: bool = False) -> None:
        int16_kernels.apply(np.ascontiguousarray(rows), right[0], right[1], out, add)


def training_products(allow_int16: bool) -> Products:
    if torch.is_autocast_enabled("cpu"):
        return FloatProducts(torch.get_autocast_dtype("cpu"))
    return Int16Products() if allow_int16 and int16_pays() else FloatProducts(torch.float32)


def int16_pays() -> bool:
    """Its kernels use one core, and are no wider than AVX2."""
    return torch.get_num_threads() == 1 and torch.backends.cpu.get_cpu_capability() == "AVX2"


def floats(tensor: Tensor) -> Floats:
    return tensor.detach().float().contiguous().numpy()


def empty(*shape: int) -> Floats:
    """By torch, whose arrays start on a cache line."""
    return torch.empty(shape).numpy()
