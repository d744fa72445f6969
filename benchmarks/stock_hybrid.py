"""The TDNN-BLSTM in plain float32 torch: the peer of hybrid_speed.py."""

import warnings
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from aphasia_dist.acoustic.hybrid.library_layers import RENORM_FLOOR
from aphasia_dist.acoustic.hybrid.network import BLSTM_LAYERS, DELAY, FEATURES, WINDOWS, Shape

LSTM_NAMES = {
    "weight_ih": "input_weight",
    "weight_hh": "recurrent_weight",
    "bias_ih": "bias",
    "weight_hr": "projection_weight",
}

warnings.filterwarnings("ignore", "LSTM with projections is not supported with oneDNN")


class StockTdnnBlstm(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.tdnns = nn.ModuleList(
            nn.Conv1d(shape.width if layer else FEATURES, shape.width, window)
            for layer, window in enumerate(WINDOWS)
        )
        self.speaker = nn.Linear(shape.ivector, shape.width, bias=False)
        self.lstm = nn.LSTM(
            shape.width, shape.cells, BLSTM_LAYERS, proj_size=shape.projection, bidirectional=True
        )
        self.heads = nn.ModuleList(nn.Linear(2 * shape.projection, each) for each in shape.states)

    def forward(self, features: Tensor, ivectors: Tensor, every: int = 1) -> Tensor:
        hidden = features.mT
        for layer, (tdnn, stride) in enumerate(zip(self.tdnns, (1, 1, 1, every), strict=True)):
            hidden = functional.conv1d(hidden, tdnn.weight, tdnn.bias, stride)
            if layer == 0:
                hidden = hidden + self.speaker(ivectors)[:, :, None]
            hidden = hidden.relu()
            hidden = hidden * (hidden.square().mean(1, keepdim=True) + RENORM_FLOOR).rsqrt()
        batch, width, frames = hidden.shape
        streams = hidden.permute(2, 0, 1).reshape(frames * every // DELAY, -1, width)
        return self.lstm(streams)[0].reshape(frames, batch, -1).transpose(0, 1)


def in_stock_layout(ours: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Our network's weights, or their gradients. torch's LSTM has a second bias, left out here."""
    stock = {name: each for name, each in ours.items() if not name.startswith("blstms")}
    first, spliced = ours["tdnns.0.weight"], WINDOWS[0] * FEATURES
    stock["tdnns.0.weight"], stock["speaker.weight"] = first[:, :spliced], first[:, spliced:]
    for layer, window in enumerate(WINDOWS):
        name = f"tdnns.{layer}.weight"
        stock[name] = stock[name].unflatten(1, (window, -1)).mT
    for layer in range(BLSTM_LAYERS):
        for theirs, name in LSTM_NAMES.items():
            forward, backward = ours[f"blstms.{layer}.{name}"]
            stock[f"lstm.{theirs}_l{layer}"] = forward
            stock[f"lstm.{theirs}_l{layer}_reverse"] = backward
    return stock


def stock_copy(shape: Shape, ours: Mapping[str, Tensor]) -> StockTdnnBlstm:
    stock = StockTdnnBlstm(shape)
    weights = stock.state_dict()
    zeros = {name: torch.zeros_like(each) for name, each in weights.items() if "bias_hh" in name}
    stock.load_state_dict(in_stock_layout(ours) | zeros)
    return stock
