"""A dense layer in int8. It imports numba, which is slow to load and of no use on a GPU."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from aphasia_dist.acoustic import avx2_product, int8_kernels
from aphasia_dist.acoustic.dense import Shape


class LibraryProduct:
    row_multiple = 16  # oneDNN compiles a kernel for each shape that it meets

    def __init__(self, codes: NDArray[np.int8], steps: int8_kernels.Floats) -> None:
        self.packed = torch.ops.onednn.qlinear_prepack(
            torch.from_numpy(codes), [256, codes.shape[1]]
        )
        self.steps, self.zeros = torch.tensor(steps), torch.zeros(len(codes), dtype=torch.int64)

    def __call__(self, codes: NDArray[np.uint8]) -> int8_kernels.Floats:
        return torch.ops.onednn.qlinear_pointwise.default(
            *(torch.from_numpy(codes), 1.0, int8_kernels.ZERO_POINT),
            *(self.packed, self.steps, self.zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),  # no bias, plain float32 out
        ).numpy()


class Int8Dense:
    """Integer sums are exact and each row has its own step, so rows never affect each other."""

    PARTS = ("codes", "steps", "bias", "centre", "gain")

    def __init__(self, arrays: Mapping[str, Tensor], shape: Shape) -> None:
        codes = arrays["codes"].contiguous().numpy()
        product = avx2_product.Avx2Product if avx2_product.suits(codes.shape[1]) else LibraryProduct
        self.shape, self.product = shape, product(codes, arrays["steps"].numpy())
        self.bias, self.centre, self.gain = (
            arrays[name].numpy().copy() for name in ("bias", "centre", "gain")
        )

    def __call__(self, rows: Tensor) -> Tensor:
        window, stride = self.shape.window, self.shape.stride
        count = (len(rows) - window) // stride + 1
        padded = count + -count % self.product.row_multiple
        codes = np.empty((padded, window * rows.shape[1]), np.uint8)
        steps = np.empty(count, np.float32)
        int8_kernels.quantize(rows.numpy(), self.centre, self.gain, window, stride, codes, steps)
        products = self.product(codes)
        int8_kernels.dequantize(products, steps, self.bias, self.shape.gelu)
        return torch.from_numpy(products[:count, : len(self.bias)])
