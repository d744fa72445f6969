"""The decoder's attention to the audio, on a processor.

Each token reads every key and value, so the time is that of reading memory. They are kept in
float16, which is far finer than the int8 products that made them, and padding is never read.
"""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from aphasia_dist.acoustic.float_kernels import HEAD_WIDTH, exponentiate
from aphasia_dist.acoustic.int8_kernels import Floats, kernel
from aphasia_dist.acoustic.vector_ir import FLOAT, intrinsic

Halves = NDArray[np.int16]  # their bits, since numba has no float16

MAX_QUERIES = 8  # for more, matrix products are faster


def recall(
    query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, is_causal: bool
) -> Tensor:
    """As `scaled_dot_product_attention`, for float16 keys and values, padded at the end."""
    if is_causal or query.shape[2] > MAX_QUERIES or query.shape[3] != HEAD_WIDTH:
        pair = keys.float(), values.float()
        return functional.scaled_dot_product_attention(query, *pair, mask, is_causal=is_causal)
    lengths = torch.full([len(keys)], keys.shape[2]) if mask is None else mask.flatten(1).sum(1)
    key_bits, value_bits = (each.contiguous().view(torch.int16).numpy() for each in (keys, values))
    mixed = torch.empty(query.shape)
    _recall(query.contiguous().numpy(), key_bits, value_bits, lengths.numpy(), mixed.numpy())
    return mixed


@intrinsic
def _widened(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fpext(builder.bitcast(values[0], ir.HalfType()), FLOAT)

    return types.float32(types.int16), generate


@kernel
def _recall(
    queries: Floats, keys: Halves, values: Halves, lengths: NDArray[np.int64], mixed: Floats
) -> None:
    scale = np.float32(np.log2(np.e) / np.sqrt(HEAD_WIDTH))
    room, total = np.empty(keys.shape[2], np.float32), np.empty(HEAD_WIDTH, np.float32)
    for line, head, token in np.ndindex(queries.shape[:3]):
        query, scores = queries[line, head, token], room[: lengths[line]]
        for place in range(len(scores)):
            score = np.float32(0)
            for i in range(HEAD_WIDTH):
                score += query[i] * _widened(keys[line, head, place, i])
            scores[place] = score * scale
        inverse = np.float32(1) / exponentiate(scores)
        total[:] = 0
        for place in range(len(scores)):
            share = scores[place] * inverse
            for i in range(HEAD_WIDTH):
                total[i] += share * _widened(values[line, head, place, i])
        for i in range(HEAD_WIDTH):
            mixed[line, head, token, i] = total[i]
