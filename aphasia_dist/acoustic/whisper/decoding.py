"""Greedy decoding of many utterances at once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor

from aphasia_dist.acoustic.backbone import Heard
from aphasia_dist.acoustic.whisper.loops import before_loop, plausible_tokens
from aphasia_dist.acoustic.whisper.memories import changed, closing_ranks
from aphasia_dist.acoustic.whisper.network import Memory, Whisper, audio_mask
from aphasia_dist.acoustic.whisper.spectrogram import FULL_FRAMES, log_mel
from aphasia_dist.acoustic.whisper.vocabulary import Vocabulary
from aphasia_dist.acoustic.whisper.word_times import token_seconds
from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples, at_full_scale

MAX_BATCH = {"cpu": 64, "cuda": 128}
MEMORY_BYTES = {"cpu": 2**29, "cuda": 2**32}  # for one batch's keys and values of the audio
# A processor encodes few frames at a time, so that they stay in its cache.
ENCODER_FRAMES = {"cpu": FULL_FRAMES, "cuda": 16 * FULL_FRAMES}
# OpenAI's rule for silence: that token is likely, and the words are not.
NO_SPEECH_PROBABILITY, SURE_LOG_PROBABILITY = 0.6, -1.0


@dataclass
class _Line:
    """The decoding of one utterance."""

    seconds: float
    tokens: list[int] = field(default_factory=list)
    log_probability: float = 0.0
    may_be_silent: bool = False
    is_done: bool = False
    looped: bool = False

    def add(self, token: int, end: int, room: int) -> None:
        if token == end:
            self.is_done = True
            return
        self.tokens.append(token)
        if len(self.tokens) > plausible_tokens(self.seconds) or len(self.tokens) >= room:
            stop = before_loop(self.tokens)
            self.is_done = self.looped = bool(stop) or len(self.tokens) >= room
            del self.tokens[stop or room :]

    @property
    def is_silent(self) -> bool:
        mean = self.log_probability / (len(self.tokens) + 1)
        return self.may_be_silent and mean < SURE_LOG_PROBABILITY


class GreedyWhisper:
    def __init__(
        self, network: Whisper, config: Mapping[str, Any], vocabulary: Vocabulary, is_padded: bool
    ) -> None:
        self.network, self.config = network, config
        self.vocabulary, self.is_padded = vocabulary, is_padded
        weight = network.decoder.embed_tokens.weight
        self.device, self.dtype = weight.device, weight.dtype
        self.memory_dtype = network.memory_dtype or weight.dtype
        suppressed = [each for each in vocabulary.suppressed if each < vocabulary.end]
        self.suppressed = torch.tensor(suppressed, dtype=torch.long, device=self.device)

    @torch.inference_mode()
    def __call__(self, waves: Sequence[Samples], timed: bool = False) -> list[Heard]:
        order = sorted(range(len(waves)), key=lambda index: -len(waves[index]))
        heard: dict[int, Heard] = {}
        while order:
            batches = math.ceil(len(order) / self._batch_size(len(waves[order[0]])))
            size = math.ceil(len(order) / batches)
            batch, order = order[:size], order[size:]
            heard |= zip(batch, self._batch([waves[i] for i in batch], timed), strict=True)
        return [heard[index] for index in range(len(waves))]

    def _batch_size(self, samples: int) -> int:
        places = FULL_FRAMES // 2 if self.is_padded else samples // 320 + 32
        each = (
            2 * self.config["decoder_layers"] * self.config["d_model"] * self.memory_dtype.itemsize
        )
        kind = self.device.type
        return max(1, min(MAX_BATCH[kind], MEMORY_BYTES[kind] // (each * places)))

    def _batch(self, waves: Sequence[Samples], timed: bool) -> list[Heard]:
        """`waves` are longest first."""
        memories, mask = self._encode(waves)
        lines = [_Line(len(wave) / SAMPLE_RATE) for wave in waves]
        self._decode(lines, changed(memories, torch.clone) if timed else memories, mask)
        heard = []
        for index, line in enumerate(lines):
            tokens = [] if line.is_silent else line.tokens
            if timed and tokens:
                own = changed(memories, itemgetter(slice(index, index + 1)))
                times = token_seconds(self.network, self.vocabulary, tokens, own, line.seconds)
                heard.append(self._by_word(tokens, times, line.looped))
            else:
                heard.append(Heard(self.vocabulary.tokenizer.decode(tokens), line.looped))
        return heard

    def _encode(self, waves: Sequence[Samples]) -> tuple[list[Memory], Tensor | None]:
        layers, lengths = self.network.decoder.layers, list[int]()
        while (first := len(lengths)) < len(waves):
            longest = FULL_FRAMES if self.is_padded else len(waves[first]) // 160
            part = waves[first : first + max(1, ENCODER_FRAMES[self.device.type] // longest)]
            levelled = [torch.from_numpy(at_full_scale(wave)).to(self.device) for wave in part]
            spectrogram, frames = log_mel(levelled, self.config["num_mel_bins"], self.is_padded)
            rows, _ = self.network.encoder(spectrogram.to(self.dtype), frames)
            if not first:
                heads = self.config["decoder_attention_heads"]
                shape = len(waves), heads, rows.shape[1], rows.shape[2] // heads
                zeros = partial(rows.new_zeros, shape, dtype=self.memory_dtype)
                memories = [Memory((zeros(), zeros())) for _ in layers]
            for layer, memory in zip(layers, memories, strict=True):
                for whole, each in zip(memory.audio, layer.encoder_attn.pair(rows), strict=True):
                    whole[first : first + len(part), :, : rows.shape[1]] = each
            lengths += (frames // 2).tolist()
        return memories, audio_mask(torch.tensor(lengths), memories[0].audio[0][:, 0])

    def _decode(self, lines: list[_Line], memories: list[Memory], mask: Tensor | None) -> None:
        """Overwrites the `memories`."""
        vocabulary, place = self.vocabulary, 0
        room = self.config["max_target_positions"] - len(vocabulary.prompt)
        tokens = torch.tensor([vocabulary.prompt] * len(lines), device=self.device)
        while lines:
            rows = self.network.decoder(tokens, memories, mask, place)
            logits = self.network.proj_out(rows[:, -1].contiguous())[:, : vocabulary.end + 1]
            logits = logits.float().index_fill_(1, self.suppressed, -math.inf)
            if place == 0 and self.is_padded:
                self._doubt(lines, rows[:, 0], logits)
            place += tokens.shape[1]
            best, tokens = logits.max(1, keepdim=True)
            for index, (line, token) in enumerate(zip(lines, tokens[:, 0].tolist(), strict=True)):
                if line.may_be_silent:
                    line.log_probability += float(best[index] - logits[index].logsumexp(0))
                line.add(token, vocabulary.end, room)
            if any(line.is_done for line in lines):
                order, keep = closing_ranks([line.is_done for line in lines])
                lines, tokens = [lines[index] for index in order], keep(tokens)
                memories, mask = changed(memories, keep), None if mask is None else keep(mask)

    def _doubt(self, lines: list[_Line], first_rows: Tensor, logits: Tensor) -> None:
        """Stock checkpoints mark silence with a token of its own, and must begin with a word."""
        logits[:, self.vocabulary.end] = -math.inf
        if self.vocabulary.no_speech:
            chances = self.network.proj_out(first_rows.contiguous()).float().softmax(1)
            silence = chances[:, self.vocabulary.no_speech].tolist()
            for line, chance in zip(lines, silence, strict=True):
                line.may_be_silent = chance > NO_SPEECH_PROBABILITY

    def _by_word(self, tokens: list[int], times: list[float], looped: bool) -> Heard:
        tokenizer = self.vocabulary.tokenizer
        # In a script without spaces, each character counts as a word.
        texts = [tokenizer.decode([token]) for token in tokens]
        starts = [
            index
            for index, text in enumerate(texts)
            if index == 0 or text[:1] == " " or "\u2e80" <= text[:1] < "\ufffd"
        ]
        spans = pairwise([*starts, len(tokens)])
        words = [(times[first], tokenizer.decode(tokens[first:stop])) for first, stop in spans]
        return Heard(tokenizer.decode(tokens), looped, words)
