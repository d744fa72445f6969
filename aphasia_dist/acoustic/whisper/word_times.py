"""When each token was said, from where the decoder looked in the audio."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from aphasia_dist.acoustic.whisper.network import Memory, Whisper
from aphasia_dist.acoustic.whisper.vocabulary import Vocabulary

PLACE_SECONDS = 0.02


def token_seconds(
    network: Whisper,
    vocabulary: Vocabulary,
    tokens: Sequence[int],
    audio: list[Memory],
    seconds: float,
) -> list[float]:
    """`audio` is of one utterance, before any token."""
    decoder, looks = network.decoder, []
    prompted = torch.tensor([[*vocabulary.prompt, *tokens[:-1]]], device=audio[0].audio[0].device)
    places = torch.arange(prompted.shape[1], device=prompted.device)
    rows = decoder.embed_tokens(prompted) + decoder.embed_positions(places)
    for index, (layer, memory) in enumerate(zip(decoder.layers, audio, strict=True)):
        entering, rows = rows, layer(rows, None, memory)
        if heads := [head for each, head in vocabulary.alignment_heads if each == index]:
            entering = entering + layer.self_attn(
                layer.self_attn_layer_norm(entering), memory.own, None, True
            )
            attention = layer.encoder_attn
            query = attention.by_head(attention.q_proj(layer.encoder_attn_layer_norm(entering)))
            keys = memory.audio[0][0, heads, : round(seconds / PLACE_SECONDS)].to(query.dtype)
            scores = query[0, heads, -len(tokens) :] @ keys.mT / keys.shape[2] ** 0.5
            looks.append(scores.float().softmax(-1))
    return [place * PLACE_SECONDS for place in _in_order(torch.cat(looks).mean(0))]


def _in_order(attention: Tensor) -> list[int]:
    """(tokens, places) to the likeliest places that never go back."""
    best = np.log(attention.cpu().numpy() + 1e-4)
    for token in range(1, len(best)):
        best[token] += np.maximum.accumulate(best[token - 1])
    places = [best.shape[1] - 1]
    for row in best[::-1]:
        places.append(int(row[: places[-1] + 1].argmax()))
    return places[:0:-1]
