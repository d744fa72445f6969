"""Scoring a newly trained phone recognizer, and the GMM that taught it, on held-out people."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import kaldiio
import numpy as np
import polars as pl
from tqdm import tqdm

from aphasia_dist.acoustic.batching import CorePool
from aphasia_dist.acoustic.loading import load_model
from aphasia_dist.asr.audio_cache import AudioCache
from aphasia_dist.phones.draft import Vocabulary
from aphasia_dist.phones.error_rates import Scorer
from aphasia_dist.phones.feature_parts import Part
from aphasia_dist.phones.gmm import Gmm
from aphasia_dist.phones.hybrid import Hybrid
from aphasia_dist.phones.kind import Kind
from aphasia_dist.phones.speech import Saying
from aphasia_dist.posteriors.forward_backward import Posteriors
from aphasia_dist.posteriors.recognizer import Recognizer, prepare_recognizer, tied_states
from aphasia_dist.runtime.cluster import local_cores
from aphasia_dist.settings.extract import RecognizerSettings
from aphasia_dist.settings.recognizer import TrainRecognizerSettings
from aphasia_dist.workflows.recognizer_set import RecognizerSet

GMM_SCALE = 1 / 12  # Kaldi's own default
Counts = list[list[int]]  # `Scorer.errors` of each utterance


def error_rates(
    folder: Path,
    kind: Kind,
    data: RecognizerSet,
    vocabulary: Vocabulary,
    token_name: str,
    settings: TrainRecognizerSettings,
) -> pl.DataFrame:
    """Pooled rates: a row for the model in `folder`, then one for a hybrid's GMM."""
    recognizer, speech = (
        prepare_recognizer(RecognizerSettings(recognizer=str(folder.absolute()))),
        data.speech,
    )
    tied = tied_states(recognizer.checkpoint)
    scorer = Scorer.of(recognizer.language, vocabulary, tied, speech.training[0], recognizer.beam)
    counts = {
        settings.kind: _network_errors(
            recognizer, scorer, speech.scored, data.cache, settings.device
        )
    }
    if isinstance(kind, Hybrid):
        counts["gmm"] = _gmm_errors(kind.data.gmm, scorer, kind.data.scored)
    return _table(counts, "test" if speech.test else "validation", token_name)


def _network_errors(
    recognizer: Recognizer,
    scorer: Scorer,
    sayings: Sequence[Saying],
    cache: AudioCache,
    device: str,
) -> Counts:
    with CorePool(local_cores()) as pool:
        model = pool.submit(load_model, recognizer.checkpoint, device, "auto").result()

        def errors(saying: Saying) -> list[int]:
            (frames,) = model([cache.read(saying.span)])
            return scorer.errors(saying, frames.searched(), recognizer.acoustic_scale)

        return list(_with_progress(pool.map(errors, sayings), len(sayings), "scoring"))


def _gmm_errors(gmm: Gmm, scorer: Scorer, parts: Sequence[Part]) -> Counts:
    def errors(pair: tuple[Saying, Posteriors]) -> list[int]:
        return scorer.errors(pair[0], gmm.log_likelihoods(pair[1]), GMM_SCALE)

    pairs = [
        (part.sayings[int(index)], features)
        for part in parts
        for index, features in kaldiio.load_ark(io.BytesIO(part.gmm_features.read_bytes()))
    ]
    with CorePool(local_cores()) as pool:
        return list(_with_progress(pool.map(errors, pairs), len(pairs), "scoring the GMM"))


def _table(counts: dict[str, Counts], split: str, token_name: str) -> pl.DataFrame:
    rows = []
    for model, each in counts.items():
        phone_errors, phones, errors, tokens = np.sum(each, 0).tolist()
        rates = {"phone_error_rate": phone_errors / max(phones, 1)}
        rates[f"{token_name}_error_rate"] = errors / max(tokens, 1)
        rows.append({"model": model, "split": split, "utterances": len(each), **rates})
    return pl.DataFrame(rows)


def _with_progress[Value](values: Iterable[Value], total: int, name: str) -> Iterable[Value]:
    return tqdm(values, name, total, unit=" utterances", mininterval=5, delay=5)
