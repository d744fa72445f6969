"""Learning an i-vector extractor by expectation and maximisation."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from aphasia_dist.acoustic.hybrid.ivectors import IvectorExtractor

MIXTURE_FRAMES, FRAMES_PER_COMPONENT, MIXTURE_ITERATIONS = 100_000, 500, 12
SUBSPACE_ITERATIONS, UTTERANCES_AT_ONCE = 5, 256
VARIANCE_FLOOR = 0.02  # of the variance of all frames


def train_extractor(
    utterances: Sequence[Tensor], components: int, size: int, seed: int
) -> IvectorExtractor:
    """`utterances` are (frames, MFCCs). Little speech gets fewer `components`."""
    random = torch.Generator().manual_seed(seed)
    frames = torch.cat(list(utterances))
    frames = frames[torch.randperm(len(frames), generator=random)[:MIXTURE_FRAMES]]
    means = frames[: max(min(components, len(frames) // FRAMES_PER_COMPONENT), 1)]
    loadings = 0.1 * torch.randn(*means.shape, size, generator=random)
    extractor = IvectorExtractor(
        torch.zeros(len(means)), means, frames.var(0).expand_as(means), loadings
    )
    for _ in range(MIXTURE_ITERATIONS):
        extractor = _with_better_mixture(extractor, frames)
    counts, offsets = map(torch.stack, zip(*map(extractor.statistics, utterances), strict=True))
    for _ in range(SUBSPACE_ITERATIONS):
        extractor = _with_better_subspace(extractor, counts, offsets)
    return extractor


def _with_better_mixture(extractor: IvectorExtractor, frames: Tensor) -> IvectorExtractor:
    shares = extractor.shares(frames).clamp_(min=1e-12)
    counts = shares.sum(0)
    means, squares = (shares.T @ each / counts[:, None] for each in (frames, frames.square()))
    variances = (squares - means.square()).maximum(VARIANCE_FLOOR * frames.var(0))
    return IvectorExtractor((counts / len(frames)).log(), means, variances, extractor.loadings)


def _with_better_subspace(
    extractor: IvectorExtractor, counts: Tensor, offsets: Tensor
) -> IvectorExtractor:
    components, _, size = extractor.loadings.shape
    weighted, total = torch.zeros(components, size, size), torch.zeros(size, size)
    crossed = torch.zeros_like(extractor.loadings)
    for count, offset in zip(
        *(x.split(UTTERANCES_AT_ONCE) for x in (counts, offsets)), strict=True
    ):
        covariances = torch.linalg.inv(extractor.precisions(count))
        ivectors = covariances @ extractor.projected(offset)[:, :, None]
        moments = covariances + ivectors @ ivectors.mT
        weighted += torch.einsum("uc,uij->cij", count, moments)
        crossed += torch.einsum("ucd,ui->cdi", offset, ivectors[:, :, 0])
        total += moments.sum(0)
    loadings = torch.linalg.solve(weighted + 1e-3 * torch.eye(size), crossed.mT).mT
    # Rescaled so that the i-vectors' prior stays standard normal, which also speeds convergence.
    return replace(extractor, loadings=loadings @ torch.linalg.cholesky(total / len(counts)))
