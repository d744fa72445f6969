"""wav2vec2's positional convolution on a processor: 128 taps, in groups of channels."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

# oneDNN compiles and keeps megabytes of code for each length that it convolves, so it sees one.
TILE_FRAMES = 48


def long_convolution(weight: Tensor, groups: int) -> Callable[[Tensor], Tensor]:
    """From (frames, width) to at least as many rows, as `conv1d` padded by half the taps."""
    has_bf16 = torch.cpu.get_capabilities().get("avx512_bf16")
    return (InBf16 if has_bf16 else BySpectra)(weight, groups)


class BySpectra:
    """Overlap-save, in float32, with a thirtieth of the multiplications."""

    def __init__(self, weight: Tensor, groups: int) -> None:
        self.taps = weight.shape[2]
        spectra = torch.fft.rfft(weight.unflatten(0, (groups, -1)), 2 * self.taps).conj()
        self.spectra = spectra.permute(3, 0, 2, 1).contiguous()  # (bins, groups, inputs, outputs)

    def __call__(self, rows: Tensor) -> Tensor:
        taps, groups = self.taps, self.spectra.shape[1]
        padded = functional.pad(rows, (0, 0, taps // 2, -len(rows) % taps + taps - taps // 2))
        blocks = torch.fft.rfft(padded.unfold(0, 2 * taps, taps)).unflatten(1, (groups, -1))
        products = blocks.permute(3, 1, 0, 2).contiguous() @ self.spectra
        convolved = torch.fft.irfft(products.permute(2, 1, 3, 0).flatten(1, 2))
        return convolved[..., :taps].mT.flatten(0, 1)


class InBf16:
    def __init__(self, weight: Tensor, groups: int) -> None:
        self.taps, self.geometry = weight.shape[2], ([0, 0], [1, 1], [1, 1], groups)
        self.weight = torch.ops.mkldnn._reorder_convolution_weight(
            weight[:, :, None].bfloat16(),
            *self.geometry,
            [1, len(weight), 1, TILE_FRAMES + self.taps - 1],
        )

    def __call__(self, rows: Tensor) -> Tensor:
        padded = functional.pad(rows.bfloat16(), (0, 0, self.taps // 2, self.taps + TILE_FRAMES))
        image = padded[None, None].permute(0, 3, 1, 2)
        tiles = [
            torch.ops.mkldnn._convolution_pointwise(
                image[..., start : start + TILE_FRAMES + self.taps - 1],
                *(self.weight, None, *self.geometry, "none", [], ""),
            )[0, :, 0].T
            for start in range(0, len(rows), TILE_FRAMES)
        ]
        return torch.cat(tiles)
