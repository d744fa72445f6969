import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.nn import functional

from aphasia_dist.acoustic.hybrid import products
from aphasia_dist.acoustic.hybrid.inference import LibraryLayers, PackedTdnnBlstm
from aphasia_dist.acoustic.hybrid.library_layers import library_blstm, library_tdnn
from aphasia_dist.acoustic.hybrid.network import CONTEXT, DELAY, SIZES, Shape, TdnnBlstm
from benchmarks.stock_hybrid import in_stock_layout, stock_copy

pytestmark = pytest.mark.filterwarnings("ignore:LSTM with projections")

ODD = Shape(width=37, cells=70, projection=19, states=(23,), ivector=6)  # no multiple of a tile
LENGTHS = (1, 40, 2, 3, 17, 4)


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = TdnnBlstm(ODD)
    for name, parameter in network.named_parameters():
        if "bias" in name:
            parameter.data += 0.3 * torch.randn_like(parameter)
    return network


@pytest.fixture
def utterances():
    normal = np.random.default_rng(0).standard_normal
    features = [normal((length, 43), np.float32) for length in LENGTHS]
    return features, normal((len(LENGTHS), ODD.ivector), np.float32)


def chunks(shape, batch, frames):
    return torch.randn(batch, frames + 2 * CONTEXT, 43), torch.randn(batch, shape.ivector)


def error(ours, theirs):
    assert ours.shape == theirs.shape
    return float((ours - theirs).detach().norm() / theirs.detach().norm())


def test_the_full_network_is_the_papers_and_takes_a_step():
    torch.manual_seed(0)
    shape = Shape(*SIZES["full"], states=(50, 60, 70))
    network = TdnnBlstm(shape)
    assert [each.weight.shape for each in network.tdnns] == [
        (1024, inputs) for inputs in (5 * 43 + 100, 1024, 3 * 1024, 3 * 1024)
    ]
    assert [[weight.shape for weight in each.parameters()] for each in network.blstms] == [
        [(2, 4 * 1024, inputs), (2, 4 * 1024, 256), (2, 4 * 1024), (2, 256, 1024)]
        for inputs in (1024, 512, 512, 512)
    ]
    assert [each.weight.shape for each in network.heads] == [(50, 512), (60, 512), (70, 512)]
    inputs, targets = chunks(shape, 2, 6), torch.arange(4)

    def loss():
        hidden = network(*inputs, every=DELAY).flatten(0, 1)
        return sum(functional.cross_entropy(head(hidden), targets) for head in network.heads)

    before = loss()
    before.backward()
    assert all(each.grad.any() for each in network.parameters())
    torch.optim.SGD(network.parameters(), 1e-3).step()
    assert loss() < before


def test_training_starts_without_collapsing_to_the_prior():
    torch.manual_seed(0)
    shape = Shape(*SIZES["small"], states=(8,))
    network = TdnnBlstm(shape)
    hidden = network(chunks(shape, 4, 60)[0], torch.zeros(4, shape.ivector), DELAY)
    assert hidden.var(1).mean() > 0.4 * hidden.square().mean()  # not drowned by a constant
    optimizer = torch.optim.AdamW(network.parameters(), 2e-3)
    warm_up, losses = torch.optim.lr_scheduler.LinearLR(optimizer, 0.1, total_iters=10), []
    for _ in range(40):
        (features, ivectors), states = chunks(shape, 16, 12), torch.randint(8, (16, 1))
        features += torch.eye(8).repeat(1, 6)[states, :43]
        scores = network.heads[0](network(features, ivectors * 0.3, DELAY))
        loss = functional.cross_entropy(scores.mT, states.expand(-1, 4))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        warm_up.step()
        losses.append(loss.item())
    assert np.mean(losses[-10:]) < 0.5 * np.log(8)


@pytest.mark.parametrize("every", [1, DELAY])
@pytest.mark.parametrize(
    ("arithmetic", "least", "most"),
    [("fp32", 0, 1e-4), ("int16", 1e-5, 3e-3), ("bf16", 1e-3, 0.05)],
)
def test_outputs_and_gradients_are_plain_torchs(
    network, monkeypatch, every, arithmetic, least, most
):
    if arithmetic != "fp32":  # rounding would flip a ReLU near zero, and its whole gradient
        for tdnn in network.tdnns:
            tdnn.bias.data = 20 * tdnn.bias.sign()
    monkeypatch.setattr(products, "int16_pays", lambda: True)  # on any processor
    network.allow_int16 = arithmetic == "int16"
    stock, inputs = stock_copy(ODD, network.state_dict()), chunks(ODD, 25, 12)
    with torch.autocast("cpu", torch.bfloat16, enabled=arithmetic == "bf16"):
        ours = network.heads[0](network(*inputs, every))
    theirs = stock.heads[0](stock(*inputs, every))
    assert least <= error(ours, theirs) < most
    torch.autograd.backward([ours, theirs], [torch.randn_like(theirs)] * 2)
    gradients = in_stock_layout({name: each.grad for name, each in network.named_parameters()})
    for name, gradient in gradients.items():
        assert error(gradient, stock.get_parameter(name).grad) < most, name


def test_the_layers_that_a_gpu_runs_are_the_same(network):
    frames = torch.randn(11, 3, ODD.width, requires_grad=True)
    tdnn, blstm = network.tdnns[3], network.blstms[0]
    ours = blstm(tdnn(frames, DELAY))
    theirs = library_blstm(library_tdnn(frames, *tdnn.parameters(), DELAY), [*blstm.parameters()])
    assert error(ours, theirs) < 1e-5
    leaves = [frames, *tdnn.parameters(), *blstm.parameters()]
    gradients = (torch.autograd.grad(each.sum(), leaves) for each in (ours, theirs))
    assert max(map(error, *gradients, strict=True)) < 1e-4


def test_training_on_one_stream_sees_what_all_three_would(network):
    inputs = chunks(ODD, 2, 12)
    assert error(network(*inputs, DELAY), network(*inputs)[:, ::DELAY]) < 1e-5
    with pytest.raises(ValueError, match="13 frames"):
        network(*chunks(ODD, 2, 13))


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 255, 17), (33, 513, 16), (20, 1100, 150)])
def test_int16_products_neither_overflow_nor_lose_small_rows(shape):
    rows, depth, columns = shape
    integers, scales = products.Int16Products(), np.logspace(-9, 9, rows, dtype=np.float32)[:, None]
    for make in (torch.randn, torch.ones, torch.eye, torch.zeros):
        left, right = make(rows, depth).numpy(), make(columns, depth).numpy()
        for order in "CF":
            out = np.full((rows, columns), np.nan, np.float32)
            packed = [integers.pack(np.array(x, order=order)) for x in (left * scales, right)]
            integers.multiply(*packed, out)
            integers.multiply(*packed, out, add=True)
            exact = 2 * left @ right.T
            np.testing.assert_allclose(out / scales, exact, atol=1e-3 * np.abs(exact).max())


def plain_log_posteriors(stock, features, ivector):
    """The last frames of an utterance leave the three streams unequal, so each runs alone."""
    filler = -len(features) % DELAY
    padded = torch.from_numpy(np.pad(features, ((CONTEXT, CONTEXT + filler), (0, 0)), "edge"))
    seen = []
    with stock.lstm.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        stock(padded[None], torch.from_numpy(ivector)[None])
    frames, hidden = seen[0].flatten(0, 1)[: len(features)], torch.empty(len(features), 38)
    for start in range(min(DELAY, len(frames))):
        hidden[start::DELAY] = stock.lstm(frames[start::DELAY])[0]
    return stock.heads[0](hidden).log_softmax(1)


@pytest.mark.parametrize(
    ("precision", "as_on_gpu", "most"),
    [("fp32", False, 1e-5), ("int8", False, 1e-3), ("bf16", False, 0.02), ("fp32", True, 1e-5)],
)
def test_whole_utterances_of_any_length(network, utterances, precision, as_on_gpu, most):
    stock = stock_copy(ODD, network.state_dict())
    packed = PackedTdnnBlstm(ODD, network.state_dict(), "cpu", precision)
    if as_on_gpu:
        packed.layers = LibraryLayers(network, precision)
    for frames, features, ivector in zip(packed(*utterances), *utterances, strict=True):
        assert error(frames.log_posteriors, plain_log_posteriors(stock, features, ivector)) < most
        assert [each.shape for each in frames.hidden] == [(len(features), 2 * ODD.projection)] * 4
        assert frames.log_posteriors.dtype == torch.float32
    assert packed([], utterances[1][:0]) == []


def test_no_utterance_or_thread_affects_another(network, utterances):
    packed = PackedTdnnBlstm(ODD, network.state_dict(), "cpu", "int8")
    with ThreadPoolExecutor(3) as pool:
        alone = pool.map(lambda frames, ivector: packed([frames], ivector[None])[0], *utterances)
        for one, together in zip(alone, packed(*utterances), strict=True):
            assert torch.equal(one.log_posteriors, together.log_posteriors)
            assert all(map(torch.equal, one.hidden, together.hidden, strict=True))


def test_a_gpu_needs_neither_numba_nor_kaldi():
    check = (
        "import sys, aphasia_dist.acoustic.hybrid.inference;"
        "sys.exit(bool({'numba', 'kaldi_native_fbank'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
