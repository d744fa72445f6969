"""Scoring a newly trained phone recognizer, and the GMM that taught it, on held-out people."""

import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import kaldiio
import numpy as np
import polars as pl
from tqdm import tqdm

from aphasia_dist.acoustic.batching import CorePool
from aphasia_dist.acoustic.hardware import device_beside_training
from aphasia_dist.acoustic.loading import load_model
from aphasia_dist.phones.draft import Vocabulary
from aphasia_dist.phones.error_rates import Errors, Scorer
from aphasia_dist.phones.hybrid_data import HybridData
from aphasia_dist.phones.speech import Saying
from aphasia_dist.posteriors.recognizer import prepare_recognizer, tied_states
from aphasia_dist.posteriors.trellis import Posteriors
from aphasia_dist.runtime.cluster import local_cores
from aphasia_dist.settings.extract import RecognizerSettings
from aphasia_dist.workflows.recognizer_set import RecognizerSet

GMM_SCALE = 1 / 12  # Kaldi's own default


class RecognizerCheck:
    """Both models are searched on the graphs of the recognizer in `folder`."""

    def __init__(self, folder: Path, data: RecognizerSet, vocabulary: Vocabulary) -> None:
        self.data = data
        self.recognizer = own = prepare_recognizer(
            RecognizerSettings(recognizer=str(folder.absolute()))
        )
        tied, training = tied_states(own.checkpoint), data.speech.training[0]
        self.scorer = Scorer.of(own.language, vocabulary, tied, training, own.beam)

    def of_network(self, device: str) -> list[Errors]:
        """`device` is the training's."""
        model = load_model(self.recognizer.checkpoint, device_beside_training(device), "auto")
        sayings = self.data.speech.scored

        def scores(index: int) -> Posteriors:
            return model([self.data.cache.read(sayings[index].span)])[0].searched()

        return self._errors("scoring", sayings, scores, self.recognizer.acoustic_scale)

    def of_gmm(self, data: HybridData) -> list[Errors]:
        archives = (io.BytesIO(part.gmm_features.read_bytes()) for part in data.scored)
        features = [each for archive in archives for _, each in kaldiio.load_ark(archive)]
        sayings = [each for part in data.scored for each in part.sayings]
        return self._errors(
            "scoring the GMM", sayings, lambda i: data.gmm.log_likelihoods(features[i]), GMM_SCALE
        )

    def _errors(
        self,
        name: str,
        sayings: Sequence[Saying],
        scores: Callable[[int], Posteriors],
        scale: float,
    ) -> list[Errors]:
        with CorePool(local_cores()) as pool:
            found = pool.map(
                lambda i: self.scorer.errors(sayings[i], scores(i), scale), range(len(sayings))
            )
            return list(tqdm(found, name, len(sayings), unit=" utterances", mininterval=5, delay=5))


def error_table(
    errors: Mapping[str, Sequence[Errors]], split: str, token_name: str
) -> pl.DataFrame:
    """Pooled rates, a row for each model."""
    rows = []
    for model, each in errors.items():
        phone_errors, phones, token_errors, tokens = np.sum([e[1:] for e in each], 0).tolist()
        rates = {"phone_error_rate": phone_errors / max(phones, 1)}
        rates[f"{token_name}_error_rate"] = token_errors / max(tokens, 1)
        rows.append({"model": model, "split": split, "utterances": len(each), **rates})
    return pl.DataFrame(rows)
