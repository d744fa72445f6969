"""A recognizer: a network, its units and a graph."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from aphasia_dist.acoustic.checkpoint import (
    BIGRAM,
    HYBRID,
    TIED_STATES,
    Checkpoint,
    find_ctc_checkpoint,
)
from aphasia_dist.acoustic.hybrid.tied_states import TiedStates
from aphasia_dist.acoustic.units import read_units
from aphasia_dist.digests import digest_of, file_digest
from aphasia_dist.files import cached_file
from aphasia_dist.posteriors.bigram_file import read_bigram
from aphasia_dist.posteriors.language import Language
from aphasia_dist.posteriors.language_model import general_english, read_language_model
from aphasia_dist.posteriors.lexicon import build_lexicon
from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.entries import cmudict_path, read_entries
from aphasia_dist.settings.extract import RecognizerSettings

GRAPH, GRAPH_FORMAT = "graph.npz", 1
HYBRID_SCALE = 0.1  # Qin et al., section 3.1


@dataclass(frozen=True)
class Recognizer:
    checkpoint: Checkpoint
    language: Language
    acoustic_scale: float
    lm_scale: float
    beam: float

    @cached_property
    def identity(self) -> str:
        """Equal for recognizers whose posteriors may be mixed. Precision and engine are no part."""
        graph = self.language.graph
        # Weights are rounded, since their last bits can differ from one machine to another.
        shape = graph.target, graph.unit, np.log(graph.weight + 1e-30).round(2) + 0
        arcs = hashlib.sha256(b"".join(column.tobytes() for column in shape)).hexdigest()
        return digest_of(self.checkpoint.digest, arcs, self.acoustic_scale, self.lm_scale)

    def description(self) -> dict[str, Any]:
        return {
            "identity": self.identity,
            "acoustic_scale": self.acoustic_scale,
            "lm_scale": self.lm_scale,
            "beam": self.beam,
        }

    def save(self, folder: Path) -> None:
        """All that `load` needs but the description."""
        folder.mkdir()
        for path in self.checkpoint.files:
            shutil.copyfile(path, folder / path.name)
        self.language.save(folder / GRAPH)

    @classmethod
    def load(cls, folder: Path, described: Mapping[str, Any], network: str = "") -> Recognizer:
        """From the graph in `folder`, and the network there or of the name given."""
        checkpoint = find_ctc_checkpoint(network or str(folder), may_import=False)
        numbers = (described[name] for name in ("acoustic_scale", "lm_scale", "beam"))
        try:
            recognizer = cls(checkpoint, Language.load(folder / GRAPH), *numbers)
        except BadZipFile, ValueError, KeyError, EOFError:
            raise UserError(f"{folder / GRAPH} is damaged") from None
        if recognizer.identity != described["identity"]:
            raise UserError(f"the recognizer of {folder} has changed since that was written")
        return recognizer


def prepare_recognizer(settings: RecognizerSettings) -> Recognizer:
    """Find the network, and build its graph unless the cache has it."""
    sources = [file_digest(path) if path else None for path in (settings.lm_text, settings.lexicon)]
    checkpoint = find_ctc_checkpoint(settings.recognizer)
    versions = [metadata.version(package) for package in ("wordfreq", "pocketsphinx")]
    name = f"graph-{digest_of(GRAPH_FORMAT, checkpoint.digest, sources, versions)}.npz"
    path = cached_file(name, lambda partial: _build(checkpoint, settings).save(partial))
    scale = settings.acoustic_scale or (HYBRID_SCALE if checkpoint.family == HYBRID else 1.0)
    return Recognizer(checkpoint, Language.load(path), scale, settings.lm_scale, settings.beam)


def tied_states(checkpoint: Checkpoint) -> TiedStates | None:
    return TiedStates.load(checkpoint.folder / TIED_STATES) if checkpoint.family == HYBRID else None


def _build(checkpoint: Checkpoint, settings: RecognizerSettings) -> Language:
    units = read_units(checkpoint)
    if own := units.pronouncer:
        code, text = own.language, settings.lm_text
        model = (
            read_language_model(text, own.tokens)
            if text
            else read_bigram(checkpoint.folder / BIGRAM)
        )
    elif settings.lm_text:
        code, model = "", read_language_model(settings.lm_text)
    else:
        dictionary = {word for _, word, _ in read_entries(settings.lexicon or cmudict_path())}
        code, model = "eng", general_english(dictionary)
    lexicon = build_lexicon(model.words, units, settings.lexicon)
    if 2 * len(lexicon) <= len(model.words):
        raise UserError(
            f"recognizer '{checkpoint.name}' can write only {len(lexicon)} of the language model's "
            f"{len(model.words)} words: the --lm-text and the --lexicon must be in its language"
        )
    return Language.build(model, lexicon, units, tied_states(checkpoint), code)
