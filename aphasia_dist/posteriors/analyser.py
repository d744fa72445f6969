"""From samples to posteriorgrams: the network, then the search."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch

from aphasia_dist.acoustic.batching import batches
from aphasia_dist.acoustic.loading import load_model
from aphasia_dist.acoustic.protocol import Frames
from aphasia_dist.acoustic.units import vowels_among
from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples
from aphasia_dist.corpus.pieces import pieces
from aphasia_dist.posteriors.degrading import degraded_copy
from aphasia_dist.posteriors.kaldi import KaldiLattices
from aphasia_dist.posteriors.pooling import Pooled, shifts
from aphasia_dist.posteriors.posteriorgrams import Posteriorgrams, TimedWord, is_speech, joined
from aphasia_dist.posteriors.recognizer import Recognizer
from aphasia_dist.posteriors.trellis import Posteriors
from aphasia_dist.settings.extract import ComputeSettings

POOLING_REACH_SECONDS = 0.08  # CTC marks a sound with one frame, though it lasts for several


class Analyser:
    """Safe to call from several threads, which is how it uses several cores."""

    def __init__(self, recognizer: Recognizer, settings: ComputeSettings) -> None:
        self.recognizer, self.beam = recognizer, recognizer.beam
        self.search = recognizer.language.searcher(recognizer.lm_scale)
        self.model = load_model(recognizer.checkpoint, settings.device, settings.precision)
        self.frame_seconds = self.model.frame_samples / SAMPLE_RATE
        self.is_vowel = np.array(vowels_among(recognizer.language.units))
        self.kaldi = None
        if settings.engine == "kaldi":
            graph = recognizer.language.graph.scaled(recognizer.lm_scale)
            self.kaldi = KaldiLattices(
                graph, recognizer.language.columns, recognizer.acoustic_scale, self.beam
            )

    def __call__(self, waves: Sequence[Samples]) -> list[Posteriorgrams | None]:
        """None for an utterance on which the search lost every path."""
        cuts = [pieces(wave, self.model.frame_samples) for wave in waves]
        flat = ((piece is not cut[-1], piece) for cut in cuts for piece in cut)
        parts = (part for batch in batches(flat) for part in self._analyse(batch))
        results = []
        for cut in cuts:
            found = [part for part in islice(parts, len(cut)) if part]
            results.append(joined(found) if len(found) == len(cut) else None)
        return results

    def _analyse(self, batch: Sequence[tuple[bool, Samples]]) -> Iterator[Posteriorgrams | None]:
        waves = [wave for _, wave in batch]
        copies = {i: c for i, c in enumerate(map(degraded_copy, waves)) if c is not None}
        outputs = self.model([*waves, *copies.values()])
        scores = [frames.log_posteriors.cpu().numpy() for frames in outputs]
        pooled = [self._pool(*pair) for pair in zip(outputs, scores, strict=True)]
        degraded = dict(zip(copies, pooled[len(waves) :], strict=True))
        del scores[len(waves) :]
        # CTC's graph is searched on the posteriors themselves, which need not leave a GPU twice.
        searched = [
            weak if each.state_scores is None else each.searched()
            for each, weak in zip(outputs, scores, strict=False)
        ]
        for index, (is_followed, wave) in enumerate(batch):
            if is_followed:  # the next piece's frames must start where its samples do
                frames = np.arange(len(wave) // self.model.frame_samples)
                for each in (scores, searched):
                    each[index] = each[index].take(frames, axis=0, mode="clip")
        lattices = self.kaldi(searched) if self.kaldi else None
        language, scale = self.recognizer.language, self.recognizer.acoustic_scale
        for index, weak in enumerate(scores):
            search = self.search(searched[index], scale, self.beam)
            if (
                search is None
                or (strong := lattices[index] if lattices else search.posteriors) is None
            ):
                yield None
                continue
            spans = language.word_spans(search.best_arcs)
            yield Posteriorgrams(
                weak=np.exp(weak).astype(np.float16),
                strong=strong.astype(np.float16),
                pooled=pooled[index],
                shifts=shifts(pooled[index], degraded.get(index)),
                frame_seconds=self.frame_seconds,
                words=[TimedWord(str(language.words[word]), *frames) for word, *frames in spans],
            )

    def _pool(self, frames: Frames, scores: Posteriors) -> Pooled:
        reach = round(POOLING_REACH_SECONDS / self.frame_seconds)
        speech = is_speech(scores, self.recognizer.language.pause_units)
        near = np.convolve(speech, np.ones(2 * reach + 1))[reach : reach + len(speech)] > 0
        vowel = speech & self.is_vowel[scores.argmax(axis=1)]
        moments = []
        for layer in frames.hidden:
            # A model may shorten time after its encoder.
            nearest = np.arange(len(layer)) * len(near) // len(layer)
            rows, vowels = (layer[torch.from_numpy(mask[nearest])] for mask in (near, vowel))
            mean = _mean(rows)
            moments.append(
                torch.stack([mean, _mean(rows.sub_(mean).square_()).sqrt(), _mean(vowels)])
            )
        hidden = torch.stack(moments).clamp(-6e4, 6e4).half().cpu().numpy()
        return Pooled(hidden, (int(near.sum()), int(vowel.sum())))


def _mean(rows: torch.Tensor) -> torch.Tensor:
    return rows.sum(0) / max(len(rows), 1)
