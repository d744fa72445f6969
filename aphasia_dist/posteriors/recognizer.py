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
from numpy.typing import NDArray

from aphasia_dist.acoustic.checkpoint import Checkpoint, find_ctc_checkpoint
from aphasia_dist.acoustic.units import read_units
from aphasia_dist.digests import digest_of, file_digest
from aphasia_dist.files import cached_file
from aphasia_dist.posteriors.ctc_graph import with_ctc_topology
from aphasia_dist.posteriors.graph import Graph
from aphasia_dist.posteriors.language_model import general_english, read_language_model
from aphasia_dist.posteriors.lexicon import build_lexicon
from aphasia_dist.posteriors.word_graph import build_word_graph
from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.entries import cmudict_path, read_entries
from aphasia_dist.settings.extract import RecognizerSettings

GRAPH, GRAPH_FORMAT = "graph.npz", 1


@dataclass(frozen=True)
class Language:
    """A graph, with the names of what its arcs number."""

    graph: Graph
    units: tuple[str, ...]
    pause_units: tuple[int, ...]  # blank first, then the word delimiter if there is one
    words: NDArray[np.str_]
    unwritable_words: int  # in the language model, but not in the lexicon
    code: str  # ISO 639-3; empty for a user's own language model

    def save(self, path: Path) -> None:
        names = {name: value for name, value in vars(self).items() if name != "graph"}
        with path.open("wb") as file:
            np.savez(file, **self.graph._asdict(), **names)

    @classmethod
    def load(cls, path: Path) -> Language:
        with np.load(path) as arrays:
            graph = Graph(*(arrays[name] for name in Graph._fields))
            return cls(
                graph._replace(levels=int(graph.levels)),
                tuple(arrays["units"].tolist()),
                tuple(arrays["pause_units"].tolist()),
                arrays["words"],
                int(arrays["unwritable_words"]),
                str(arrays["code"]),
            )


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
    return Recognizer(
        checkpoint, Language.load(path), settings.acoustic_scale, settings.lm_scale, settings.beam
    )


def _build(checkpoint: Checkpoint, settings: RecognizerSettings) -> Language:
    if settings.lm_text:
        model = read_language_model(settings.lm_text)
    else:
        model = general_english({w for _, w, _ in read_entries(settings.lexicon or cmudict_path())})
    units = read_units(checkpoint)
    lexicon = build_lexicon(model.words, units, settings.lexicon)
    unwritable = len(model.words) - len(lexicon)
    if len(lexicon) <= unwritable:
        raise UserError(
            f"recognizer '{checkpoint.name}' can write only {len(lexicon)} of the language model's "
            f"{len(model.words)} words: give an --lm-text in its language, or a --lexicon"
        )
    words = sorted(lexicon)
    word_graph = build_word_graph(model, lexicon, words, units.delimiter)
    graph = with_ctc_topology(word_graph, units.blank, len(units.names))
    pauses = tuple(unit for unit in (units.blank, units.delimiter) if unit is not None)
    code = "" if settings.lm_text else "eng"
    return Language(graph, units.names, pauses, np.array(words), unwritable, code)
