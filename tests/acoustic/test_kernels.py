import numpy as np
import pytest
import torch
from torch.nn import functional

from aphasia_dist.acoustic import float_kernels, int8_kernels
from aphasia_dist.acoustic.avx2_product import Avx2Product
from aphasia_dist.acoustic.dense import FloatDense, Shape
from aphasia_dist.acoustic.int8_dense import Int8Dense
from aphasia_dist.acoustic.long_convolution import BySpectra
from aphasia_dist.acoustic.quantization import quantize_layer
from aphasia_dist.acoustic.whisper.network import audio_mask
from aphasia_dist.acoustic.whisper.recall import recall


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_rotation_is_a_hadamard_matrix():
    matrix = np.eye(512, dtype=np.float32)
    int8_kernels.rotate_rows(matrix)
    assert np.array_equal(matrix @ matrix.T, 256 * np.eye(512))
    assert np.array_equal(np.abs(matrix), np.kron(np.eye(2), np.ones((256, 256))))


def test_gelu_equals_torchs():
    values = torch.linspace(-20, 20, 40_001)[None]
    found = values.numpy().copy()
    int8_kernels.dequantize(found, np.ones(1, np.float32), np.zeros(40_001, np.float32), True)
    np.testing.assert_allclose(found, functional.gelu(values), atol=3e-5)


@pytest.mark.parametrize("frames", [1, 5, 6, 63, 64, 65, 200])
@pytest.mark.parametrize("scale", [1, 6])
def test_attention_equals_torchs(frames, scale):
    projected, attended = scale * torch.randn(frames, 3 * 128), torch.empty(frames, 128)
    float_kernels.attend(projected.numpy(), attended.numpy())
    heads = projected.view(frames, 3, 2, 64).permute(1, 2, 0, 3)
    expected = functional.scaled_dot_product_attention(*heads).transpose(0, 1).flatten(1)
    torch.testing.assert_close(attended, expected, atol=1e-4 * scale**2, rtol=0)


@pytest.mark.parametrize("tokens", [1, 4, 20])
@pytest.mark.parametrize("lengths", [[70, 70], [70, 1, 33]])
def test_recall_equals_torchs_attention(tokens, lengths):
    query = 3 * torch.randn(len(lengths), 2, tokens, 64)
    keys, values = torch.randn(2, len(lengths), 2, 70, 64).half()
    mask = audio_mask(torch.tensor(lengths), keys[:, 0])
    expected = functional.scaled_dot_product_attention(query, keys.float(), values.float(), mask)
    torch.testing.assert_close(
        recall(query, keys, values, mask, False), expected, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("frames", [1, 15, 16, 17, 100])
@pytest.mark.parametrize("taps", [16, 7])
def test_convolving_by_spectra_equals_torchs(frames, taps):
    rows, weight = torch.randn(frames, 12), torch.randn(12, 4, taps)
    expected = functional.conv1d(rows.T, weight, padding=taps // 2, groups=3).T[:frames]
    torch.testing.assert_close(BySpectra(weight, 3)(rows)[:frames], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("rows", [6, 7, 100])
def test_multiply_equals_torchs(rows):
    left, right, out = torch.randn(rows, 10), torch.randn(10, 128), torch.empty(rows, 128)
    float_kernels.multiply(left.numpy(), right.numpy(), out.numpy())
    torch.testing.assert_close(out, left @ right)


@pytest.mark.parametrize("shape", [Shape(), Shape(3, 2, gelu=True), Shape(2, 2)])
def test_int8_keeps_its_precision_beside_huge_channels(shape, needs_int8):
    scales = torch.ones(256).index_fill(0, torch.tensor([3, 77]), 300)
    rows = (torch.randn(101, 256) + 2) * scales
    weight = (torch.randn(64, shape.window, 256) / scales).flatten(1)
    exact = FloatDense(weight, torch.randn(64), shape)
    quantized = Int8Dense(quantize_layer(exact, rows), shape)
    assert (quantized(rows) - exact(rows)).std() < 0.015 * exact(rows).std()


def _bell_shaped(random, lines, inputs, largest):
    values = random.standard_normal((lines, inputs))
    return np.rint(values / np.abs(values).max(1, keepdims=True) * largest)


def _extreme(random, lines, inputs, largest):
    """Lines of one sign, whose sums would overflow 16 bits, among ordinary ones."""
    values = _bell_shaped(random, lines, inputs, largest)
    values[::7], values[3::11, : inputs // 2] = largest, -largest
    return values


def _near_the_bound(random, lines, inputs, largest):
    """Weights of 64 and rows of 31 to 33: 16 products sum to just under 2 ** 15, or just over."""
    sizes = largest if largest == 64 else 31 + np.arange(lines)[:, None] // 10 % 3
    return random.choice([-1, 1], (lines, 1)) * sizes * np.ones(inputs)


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")
@pytest.mark.parametrize("codes_of", [_bell_shaped, _extreme, _near_the_bound])
@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 32, 1), (41, 384, 83), (61, 3072, 64)])
def test_the_avx2_product_is_exact(codes_of, rows, inputs, outputs):
    random = np.random.default_rng(0)
    left, right = codes_of(random, rows, inputs, 127), codes_of(random, outputs, inputs, 64)
    steps = random.random(outputs, np.float32)
    product = Avx2Product(right.astype(np.int8), steps)
    found = product((left + int8_kernels.ZERO_POINT).astype(np.uint8))[:, :outputs]
    assert np.array_equal(found, (left @ right.T).astype(np.float32) * steps)
