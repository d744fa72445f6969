"""The hybrid recognizer's features against Kaldi's programs, and its network against plain torch.

Each ratio is the peer's time over ours, on one core or one GPU.
"""

import resource
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from stock_hybrid import in_stock_layout, stock_copy
from torch import Tensor, nn
from torch.nn import functional

from aphasia_dist.acoustic.hardware import chosen_device, float_precisions
from aphasia_dist.acoustic.hybrid.inference import PackedTdnnBlstm, usable_precisions
from aphasia_dist.acoustic.hybrid.network import CONTEXT, DELAY, FEATURES, SIZES, Shape, TdnnBlstm
from aphasia_dist.allocator import keep_freed_memory
from aphasia_dist.corpus.audio import Samples

STATES = {"full": 3000, "small": 1000}
CHUNKS, CHUNK_FRAMES = 32, 150
UTTERANCES, UTTERANCE_FRAMES = 4, 300  # extraction's batch of 12 s. The peer has no padding to do
SECONDS_A_ROW = 20


def feature_ratio(waves: Sequence[Samples]) -> float:
    from kaldi_features import kaldi_features, write_waves

    from aphasia_dist.acoustic.hybrid.features import MFCCS, speech_features

    keep_freed_memory()
    with tempfile.TemporaryDirectory() as name:
        rounded = write_waves(waves, Path(name))
        ratio, theirs, ours = _race(
            "features",
            lambda: kaldi_features(Path(name)),
            lambda: [speech_features(each) for each in rounded],
        )
    errors = np.abs(np.concatenate(ours) - np.concatenate(theirs))
    pitch = errors[:, MFCCS:].max(1)
    print(
        f"  MFCCs differ by at most {errors[:, :MFCCS].max():.1g}, and pitch features by over "
        f"0.001 in {(pitch > 1e-3).mean():.1%} of frames (at most {pitch.max():.1g})"
    )
    return ratio


def network_ratios(size: str) -> dict[str, float]:
    keep_freed_memory()
    shape, device = Shape(*SIZES[size], (STATES[size],)), chosen_device("auto")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        torch.manual_seed(0)
        ours = TdnnBlstm(shape, allow_int16=True).to(device)
        stock = stock_copy(shape, ours.state_dict()).to(device)
        return {
            "training": _training_ratio(size, ours, stock, device),
            "inference": _inference_ratio(size, ours, stock, device),
        }
    finally:
        torch.set_num_threads(threads)


def _training_ratio(size: str, ours: TdnnBlstm, stock: nn.Module, device: str) -> float:
    """Loss and gradients. The optimizer's step would be the same on both sides."""
    features = torch.randn(CHUNKS, CHUNK_FRAMES + 2 * CONTEXT, FEATURES, device=device)
    ivectors = torch.randn(CHUNKS, ours.shape.ivector, device=device)
    targets = torch.randint(STATES[size], (CHUNKS * CHUNK_FRAMES // DELAY,), device=device)

    def gradients(network: nn.Module, in_bf16: bool) -> dict[str, Tensor]:
        network.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=in_bf16):
            scores = network.heads[0](network(features, ivectors, DELAY).flatten(0, 1))
            loss = functional.cross_entropy(scores, targets)
        loss.backward()
        return {name: each.grad for name, each in network.named_parameters()}

    in_bf16 = "bf16" in float_precisions(device)
    ratio, theirs, found = _race(
        f"training, {size}", lambda: gradients(stock, False), lambda: gradients(ours, in_bf16)
    )
    errors = [
        float((each - theirs[name]).norm() / theirs[name].norm())
        for name, each in in_stock_layout(found).items()
    ]
    print(
        f"  gradients differ by {np.median(errors):.1g} (median layer), {max(errors):.1g} (worst)"
    )
    return ratio


@torch.no_grad()
def _inference_ratio(size: str, ours: TdnnBlstm, stock: nn.Module, device: str) -> float:
    generator = np.random.default_rng(0)
    features = generator.standard_normal((UTTERANCES, UTTERANCE_FRAMES, FEATURES), np.float32)
    ivectors = generator.standard_normal((UTTERANCES, ours.shape.ivector), np.float32)
    precision = usable_precisions(ours.shape, device)[0]
    packed = PackedTdnnBlstm(ours.shape, ours.state_dict(), device, precision)

    def plainly() -> Tensor:
        padded = np.pad(features, ((0, 0), (CONTEXT, CONTEXT), (0, 0)), "edge")
        hidden = stock(*(torch.from_numpy(each).to(device) for each in (padded, ivectors)))
        return stock.heads[0](hidden).log_softmax(-1)

    ratio, theirs, found = _race(
        f"inference, {size}, {precision}", plainly, lambda: packed(list(features), ivectors)
    )
    errors = torch.stack([each.log_posteriors for each in found]).exp() - theirs.exp()
    print(f"  mean total variation {errors.abs().sum(-1).mean() / 2:.1g}")
    return ratio


def _race[Peer, Ours](
    row: str, peer: Callable[[], Peer], ours: Callable[[], Ours]
) -> tuple[float, Peer, Ours]:
    """Take turns, so that a busy machine slows both, and compare median times after a warm-up."""
    results, began, rounds = (peer(), ours()), time.perf_counter(), []
    while len(rounds) < 2 or (len(rounds) < 15 and time.perf_counter() - began < SECONDS_A_ROW):
        rounds.append([_seconds(peer), _seconds(ours)])
    peer_seconds, our_seconds = np.median(rounds, axis=0).tolist()
    print(f"{row}: peer {peer_seconds:.3g} s, ours {our_seconds:.3g} s")
    return peer_seconds / our_seconds, *results


def _seconds(work: Callable[[], object]) -> float:
    began = _clock()
    work()
    return _clock() - began


def _clock() -> float:
    """Processor time, Kaldi's included; with a GPU, the time at which it has finished."""
    if torch.cuda.is_available():
        torch.cuda.synchronize()
        return time.perf_counter()
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
