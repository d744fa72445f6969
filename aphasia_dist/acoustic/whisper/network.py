"""Whisper's network (Radford et al. 2023), with its weights named as in Transformers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from aphasia_dist.acoustic.masking import masked

Config = Mapping[str, Any]
Pair = tuple[Tensor, Tensor]  # keys and values, each (utterances, heads, places, head width)


@dataclass
class Memory:
    """What one layer of the decoder keeps from token to token."""

    audio: Pair
    own: Pair | None = None


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attend: Callable[..., Tensor] = functional.scaled_dot_product_attention
        self.q_proj, self.v_proj, self.out_proj = (nn.Linear(width, width) for _ in range(3))
        self.k_proj = nn.Linear(width, width, bias=False)

    def pair(self, rows: Tensor) -> Pair:
        return self.by_head(self.k_proj(rows)), self.by_head(self.v_proj(rows))

    def by_head(self, rows: Tensor) -> Tensor:
        return rows.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def forward(self, rows: Tensor, pair: Pair, mask: Tensor | None, causal: bool) -> Tensor:
        query = self.by_head(self.q_proj(rows))
        mixed = self.attend(query, *pair, mask, is_causal=causal)
        return self.out_proj(mixed.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    def __init__(self, config: Config, part: str, dropout: float) -> None:
        super().__init__()
        width, heads = config["d_model"], config[f"{part}_attention_heads"]
        self.decodes = part == "decoder"
        self.self_attn, self.self_attn_layer_norm = Attention(width, heads), nn.LayerNorm(width)
        if self.decodes:
            self.encoder_attn = Attention(width, heads)
            self.encoder_attn_layer_norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, config[f"{part}_ffn_dim"])
        self.gelu: nn.Module = nn.GELU()
        self.fc2 = nn.Linear(config[f"{part}_ffn_dim"], width)
        self.final_layer_norm, self.dropout = nn.LayerNorm(width), nn.Dropout(dropout)

    def forward(self, rows: Tensor, mask: Tensor | None, audio: Any = None) -> Tensor:
        """`mask` is of the audio. A decoder's `audio` is the encoder's output, or a `Memory`."""
        normed = self.self_attn_layer_norm(rows)
        own = self.self_attn.pair(normed)
        if not self.decodes:
            rows = rows + self.dropout(self.self_attn(normed, own, mask, False))
        else:
            memory = audio if isinstance(audio, Memory) else Memory(self.encoder_attn.pair(audio))
            is_first = memory.own is None  # later, tokens come one at a time
            if memory.own:
                own = torch.cat([memory.own[0], own[0]], 2), torch.cat([memory.own[1], own[1]], 2)
            memory.own = own
            rows = rows + self.dropout(self.self_attn(normed, own, None, is_first))
            normed = self.encoder_attn_layer_norm(rows)
            rows = rows + self.dropout(self.encoder_attn(normed, memory.audio, mask, False))
        return rows + self.dropout(self.fc2(self.gelu(self.fc1(self.final_layer_norm(rows)))))


class Encoder(nn.Module):
    def __init__(self, config: Config, dropout: float, masks: bool) -> None:
        super().__init__()
        width, self.masks = config["d_model"], masks
        self.conv1 = nn.Conv1d(config["num_mel_bins"], width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.embed_positions = nn.Embedding(config["max_source_positions"], width)
        self.embed_positions.requires_grad_(False)  # sinusoids
        layers = (Layer(config, "encoder", dropout) for _ in range(config["encoder_layers"]))
        self.layers, self.layer_norm = nn.ModuleList(layers), nn.LayerNorm(width)

    def forward(
        self, spectrogram: Tensor, frames: Tensor, hidden: list[Tensor] | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """`log_mel`'s results to (utterances, frames / 2, width), and the mask of its padding.

        Each layer's output is added to `hidden`.
        """
        if self.masks and self.training:
            spectrogram = masked(spectrogram, frames)
        rows = functional.gelu(self.conv2(functional.gelu(self.conv1(spectrogram.mT)))).mT
        rows = self.embed_positions(torch.arange(rows.shape[1], device=rows.device)) + rows
        mask = audio_mask(frames // 2, rows)
        for layer in self.layers:
            rows = layer(rows, mask)
            if hidden is not None:
                hidden.append(rows)
        return self.layer_norm(rows), mask


class Decoder(nn.Module):
    def __init__(self, config: Config, dropout: float) -> None:
        super().__init__()
        width = config["d_model"]
        self.embed_tokens = nn.Embedding(config["vocab_size"], width)
        self.embed_positions = nn.Embedding(config["max_target_positions"], width)
        layers = (Layer(config, "decoder", dropout) for _ in range(config["decoder_layers"]))
        self.layers, self.layer_norm = nn.ModuleList(layers), nn.LayerNorm(width)

    def forward(
        self, tokens: Tensor, audio: Tensor | list[Memory], mask: Tensor | None, start: int = 0
    ) -> Tensor:
        """(utterances, tokens), whose first is at place `start`, to (utterances, tokens, width)."""
        places = torch.arange(start, start + tokens.shape[1], device=tokens.device)
        rows = self.embed_tokens(tokens) + self.embed_positions(places)
        for index, layer in enumerate(self.layers):
            rows = layer(rows, mask, audio[index] if isinstance(audio, list) else audio)
        return self.layer_norm(rows)


class Whisper(nn.Module):
    #: Of a `Memory`'s audio, if it is not the weights'.
    memory_dtype: torch.dtype | None = None

    def __init__(
        self, config: Config, weights: Mapping[str, Tensor], dropout: float, masks: bool
    ) -> None:
        super().__init__()
        with _LeftEmpty():
            parts = {
                "encoder": Encoder(config, dropout, masks),
                "decoder": Decoder(config, dropout),
            }
            self.model = nn.ModuleDict(parts)
            head = nn.Linear(config["d_model"], config["vocab_size"], bias=False)
        self.load_state_dict({k: v for k, v in weights.items() if k != HEAD}, assign=True)
        self.proj_out = head
        head.weight = self.decoder.embed_tokens.weight

    @property
    def encoder(self) -> Any:
        return self.model["encoder"]

    @property
    def decoder(self) -> Any:
        return self.model["decoder"]


HEAD = "proj_out.weight"  # the same array as the tokens' embedding


def audio_mask(lengths: Tensor, rows: Tensor) -> Tensor | None:
    """(utterances, 1, 1, places), or None if there is no padding, which is faster."""
    if int(lengths.min()) == rows.shape[1]:
        return None
    return (torch.arange(rows.shape[1]) < lengths[:, None])[:, None, None].to(rows.device)


class _LeftEmpty(TorchFunctionMode):
    """Skips initialisation. The meta device would too, but it imports torch's compiler."""

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_initialiser = getattr(func, "__module__", None) == nn.init.__name__
        return None if is_initialiser else func(*args, **kwargs or {})
