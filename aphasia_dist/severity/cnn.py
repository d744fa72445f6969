"""The four classifiers of Qin et al., section 4.2, in their plain form.

Each takes windows (batch, 2, frames, units), the weak posteriorgram first, and gives (batch,)
logits of High-AQ. docs/methods.md lists the choices that the paper leaves open.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from aphasia_dist.settings.severity_recipe import CnnRecipe

ARCHITECTURES = ("siamese-s1", "siamese-s2", "2-channel-s1", "2-channel-s2")

TOP_SIZE = 40
S1_HEIGHTS, S1_FILTERS = (3, 4, 5, 6, 7), 20
S2_SIZE = 3982

# Section 4.2.3: 64, 0.0005 and 0.5
BATCH_SIZE, WEIGHT_DECAY, DROPOUT = CnnRecipe.batch_size, CnnRecipe.weight_decay, CnnRecipe.dropout


class Siamese(nn.Module):
    """Section 4.2.1: one CNN describes each side, and the top sees |C(W) - C(S)|."""

    learning_rate = 1e-3

    def __init__(self, structure: str, frames: int, units: int) -> None:
        super().__init__()
        self.cnn = Structure1(1, units) if structure == "s1" else Structure2(1, frames, units)
        self.top = nn.Sequential(
            nn.Dropout(DROPOUT),
            nn.Linear(self.cnn.size, TOP_SIZE),
            nn.ReLU(),
            nn.Linear(TOP_SIZE, 1),
        )

    def forward(self, windows: Tensor) -> Tensor:
        # In one pass, so that batch normalization treats both sides alike, as it will in use.
        sides = self.cnn(windows.flatten(0, 1).unsqueeze(1))
        weak, strong = sides.unflatten(0, (-1, 2)).unbind(1)
        return self.top((weak - strong).abs()).squeeze(1)


class TwoChannel(nn.Module):
    """Section 4.2.1: the two sides are the channels of one image."""

    learning_rate = 1e-4

    def __init__(self, structure: str, frames: int, units: int) -> None:
        super().__init__()
        self.cnn = Structure1(2, units) if structure == "s1" else Structure2(2, frames, units)
        dense = (
            [nn.Linear(self.cnn.size, TOP_SIZE), nn.ReLU()]
            if structure == "s1"
            else [nn.Dropout(DROPOUT), normalized_dense(self.cnn.size, TOP_SIZE)]
        )
        self.top = nn.Sequential(*dense, nn.Dropout(DROPOUT), nn.Linear(TOP_SIZE, 1))

    def forward(self, windows: Tensor) -> Tensor:
        return self.top(self.cnn(windows)).squeeze(1)


class Structure1(nn.Module):
    """Section 4.2.2, s1: filters as wide as the posteriorgram, averaged over time."""

    size = len(S1_HEIGHTS) * S1_FILTERS

    def __init__(self, channels: int, units: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(
            nn.Conv2d(channels, S1_FILTERS, (height, units), padding=(height // 2, 0))
            for height in S1_HEIGHTS
        )

    def forward(self, images: Tensor) -> Tensor:
        """(batch, channels, frames, units) to (batch, 100)."""
        frames = images.shape[2]  # an even height gives one row too many
        maps = [each(images)[:, :, :frames].relu() for each in self.filters]
        return torch.cat([each.mean((2, 3)) for each in maps], dim=1)


class Structure2(nn.Module):
    """Section 4.2.2, s2: AlexNet with another first layer, and pooling after all five."""

    size = S2_SIZE

    def __init__(self, channels: int, frames: int, units: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            Block(channels, 64, kernel=(11, 7), stride=(6, 1), padding=2),
            Block(64, 192, kernel=(5, 5), padding=2),
            Block(192, 384, kernel=(3, 3), padding=1),
            Block(384, 256, kernel=(3, 3), padding=1),
            Block(256, 256, kernel=(3, 3), padding=1),
        )
        with torch.no_grad():
            maps = self.blocks.eval()(torch.zeros(1, channels, frames, units))
        self.dense = normalized_dense(maps.numel(), S2_SIZE)
        self.train()

    def forward(self, images: Tensor) -> Tensor:
        """(batch, channels, frames, units) to (batch, 3982)."""
        return self.dense(self.blocks(images).flatten(1))


class Block(nn.Module):
    """Convolution, batch normalization, ReLU and max pooling."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: tuple[int, int],
        padding: int,
        stride: tuple[int, int] = (1, 1),
    ) -> None:
        super().__init__()
        # Normalization would cancel a bias.
        self.convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        return max_pool(self.norm(self.convolution(maps)).relu())


def max_pool(maps: Tensor) -> Tensor:
    """AlexNet's 3 by 3 at stride 2, narrowed where a map is smaller than that."""
    return functional.max_pool2d(maps, [min(3, size) for size in maps.shape[2:]], stride=2)


def normalized_dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU())


def plain_network(architecture: str, frames: int, units: int) -> Siamese | TwoChannel:
    model, _, structure = architecture.rpartition("-")
    return (Siamese if model == "siamese" else TwoChannel)(structure, frames, units)
