"""All that the hybrid's network learns from: features, i-vectors and each corpus's alignments."""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from tqdm import tqdm

from aphasia_dist.acoustic.hybrid.features import MFCCS
from aphasia_dist.acoustic.hybrid.front_end import centred
from aphasia_dist.acoustic.hybrid.ivectors import IvectorExtractor
from aphasia_dist.acoustic.hybrid.model import DEVIATIONS, IVECTORS, named_part
from aphasia_dist.acoustic.hybrid.tied_states import TiedStates
from aphasia_dist.asr.audio_cache import AudioCache
from aphasia_dist.digests import digest_of
from aphasia_dist.phones.draft import Vocabulary
from aphasia_dist.phones.feature_parts import FOLDER, Part, compute_features, in_parts
from aphasia_dist.phones.gmm import UNALIGNED, Gmm
from aphasia_dist.phones.gmm_training import ITERATIONS, GmmTraining
from aphasia_dist.phones.ivector_training import train_extractor
from aphasia_dist.phones.speech import Saying, Speech
from aphasia_dist.phones.steps import Spread, Step, npy_bytes

STAGE_FORMAT = 1  # raise it when the same speech comes to give other alignments or i-vectors
MAX_STATES = {"full": 4000, "small": 1000}
IVECTOR_SIZE, IVECTOR_COMPONENTS, IVECTOR_PARTS = 100, {"full": 512, "small": 64}, 30


@dataclass(frozen=True)
class AlignedPart:
    part: Part
    task: int  # the number of its corpus
    states: Path  # (frames,)
    ivectors: Path  # (utterances, i-vector)

    def is_aligned(self) -> list[bool]:
        firsts = self.part.first_frames[:-1]
        return (np.load(self.states, mmap_mode="r")[firsts] != UNALIGNED).tolist()

    def unaligned(self) -> list[Saying]:
        return [
            each for each, ok in zip(self.part.sayings, self.is_aligned(), strict=True) if not ok
        ]


@dataclass(frozen=True)
class HybridData:
    training: Sequence[AlignedPart]
    validation: Sequence[AlignedPart]
    scored: Sequence[Part]
    tied: Sequence[TiedStates]  # of each corpus
    gmm: Gmm  # of the first
    front_end: Path  # the i-vector extractor, and the features' deviations
    digest: str


def prepare_hybrid(
    speech: Speech,
    vocabulary: Vocabulary,
    size: str,
    cache: AudioCache,
    work: Path,
    spread: Spread,
) -> HybridData:
    """Each stage's folder under `work` is named by its inputs. Others there are then deleted."""
    lexicon, unit_count = vocabulary.lexicon, len(vocabulary.units)
    corpora = [in_parts(sayings, work) for sayings in speech.training]
    validation = in_parts(speech.validation, work)
    held_out = [validation, *([] for _ in corpora[1:])]
    scored = in_parts(speech.scored, work)
    every = list({part.key: part for part in chain(*corpora, validation, scored)}.values())
    with tqdm(total=ITERATIONS * len(corpora), desc="features and GMMs", mininterval=5) as progress:
        compute_features(every, cache, spread)
        gmms = []
        for parts, others in zip(corpora, held_out, strict=True):
            texts = [(p.key, [each.tokens for each in p.sayings]) for p in (*parts, *others)]
            used = sorted({token for _, text in texts for token in chain(*text)})
            known, states = {token: lexicon[token] for token in used}, MAX_STATES[size]
            folder = work / f"gmm-{digest_of(STAGE_FORMAT, texts, known, unit_count, states)}"
            GmmTraining(folder, parts, others, known, unit_count, states).run(
                spread, progress.update
            )
            gmms.append(Gmm(folder))

    # Every corpus has its share of the sample.
    sample = [part for parts in corpora for part in parts[: IVECTOR_PARTS // len(corpora) or 1]]
    folder = work / f"ivectors-{digest_of(STAGE_FORMAT, [part.key for part in sample], size)}"
    front_end = _FrontEnd(folder / "front-end.safetensors", sample, IVECTOR_COMPONENTS[size])
    front_end.run()

    def aligned(task: int, parts: Sequence[Part]) -> list[AlignedPart]:
        paths = (gmms[task].folder / "labels", folder)
        return [AlignedPart(p, task, *(each / p.path.name for each in paths)) for p in parts]

    training = [each for task, parts in enumerate(corpora) for each in aligned(task, parts)]
    both = training + aligned(0, validation)
    spread([_Labels(p.states, p.part.seconds, p.part, gmms[p.task]) for p in both])
    spread([_Ivectors(p.ivectors, p.part.seconds, p.part, front_end.output) for p in both])
    _drop_others(work, {folder.name, *(gmm.folder.name for gmm in gmms), *(p.key for p in every)})
    return HybridData(
        training=training,
        validation=aligned(0, validation),
        scored=scored,
        tied=[
            gmm.tied_states(unit_count, (np.load(p.states) for p in training if p.task == task))
            for task, gmm in enumerate(gmms)
        ],
        gmm=gmms[0],
        front_end=front_end.output,
        digest=digest_of(folder.name, [gmm.folder.name for gmm in gmms]),
    )


def _drop_others(work: Path, names: Collection[str]) -> None:
    """Delete the folders and features that earlier inputs have left."""
    digest = "[0-9a-f]" * 24
    for path in (*work.glob(f"gmm-{digest}"), *work.glob(f"ivectors-{digest}")):
        if path.name not in names:
            shutil.rmtree(path)
    for path in work.glob(f"{FOLDER}/{digest}.*"):
        if path.stem not in names:
            path.unlink()


@dataclass(frozen=True)
class _FrontEnd(Step):
    output: Path
    parts: Sequence[Part]
    components: int

    def content(self) -> bytes:
        features = [each for part in self.parts for each in part.features()]
        variances = np.mean([centred(each).var(0) for each in features], 0)
        extractor = train_extractor(list(map(_mfccs, features)), self.components, IVECTOR_SIZE, 0)
        arrays = {IVECTORS + name: each for name, each in extractor.arrays().items()}
        return save(arrays | {DEVIATIONS: torch.from_numpy(np.sqrt(variances + 1e-6))})


@dataclass(frozen=True)
class _Labels(Step):
    output: Path
    seconds: float
    part: Part
    gmm: Gmm

    def content(self) -> bytes:
        return npy_bytes(self.gmm.alignments(self.part))


@dataclass(frozen=True)
class _Ivectors(Step):
    output: Path
    seconds: float
    part: Part
    front_end: Path

    def content(self) -> bytes:
        extractor = IvectorExtractor(**named_part(load_file(self.front_end), IVECTORS))
        ivectors = [extractor(_mfccs(each)).numpy() for each in self.part.features()]
        return npy_bytes(np.stack(ivectors))


def _mfccs(features: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(features[:, :MFCCS].astype(np.float32))
