"""What a model's folder holds, and which of it may leave the lab readably."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, Literal, Self

import numpy as np

from aphasia_dist.acoustic.checkpoint import BIGRAM, TUNING
from aphasia_dist.digests import digest_of, model_digests
from aphasia_dist.posteriors.recognizer import GRAPH
from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.frequencies import MAX_WORDS
from aphasia_dist.severity.model import ARRAYS, DESCRIPTION

Kind = Literal["severity", "transcriber", "phone-recognizer"]

CONFIG = "config.json"
MLMODEL, CARD, CODE, ORIGIN = "MLmodel", "model_card.md", "code", "registered.json"
ENVIRONMENT = REQUIREMENTS, PYTHON_ENV, CONDA_ENV = (
    "requirements.txt",
    "python_env.yaml",
    "conda.yaml",
)
ADDED_BY_REGISTRY = {MLMODEL, CARD, CODE, ORIGIN, *ENVIRONMENT}
# Any other file is private, so that a new kind of file is safe until someone has thought about it.
WEIGHTS_AND_UNITS = (
    *("*.safetensors", "pytorch_model*.bin", "*.index.json"),
    *("vocab.json", "tokenizer.json", "tokenizer.model", "added_tokens.json"),
)
# A severity model's summaries, AQs and speech rates: they would tell whoever has a recording
# that it was trained on.
OF_EACH_RECORDING = (ARRAYS, DESCRIPTION)
JSON_NOTES = (TUNING, "*config.json", "special_tokens_map.json")


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    kind: Kind
    names: list[str]  # of its files, from `path`

    @classmethod
    def at(cls, path: Path) -> Self:
        kind: Kind = "phone-recognizer" if (path / BIGRAM).exists() else "transcriber"
        if (path / DESCRIPTION).is_file():
            kind = "severity"
        elif not (path / CONFIG).is_file():
            raise UserError(f"{path} holds no model: give the --out of a training")
        found = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
        own = (each for each in found if each.parts[0] not in ADDED_BY_REGISTRY)
        names = [each.as_posix() for each in own if not any(p[0] == "." for p in each.parts)]
        return cls(path, kind, sorted(names))

    @cached_property
    def digests(self) -> dict[str, str]:
        files = (self.path / name for name in self.names)
        found = model_digests(files, f"all of {self.path.absolute()}")
        return {name: found[self.path / name] for name in self.names}

    @property
    def digest(self) -> str:
        return digest_of(self.digests)

    @cached_property
    def private(self) -> list[str]:
        return [name for name in self.names if _is_private(self.path / name)]

    @cached_property
    def network(self) -> dict[str, Any]:
        """The `config.json` of the network that listens."""
        (name,) = (each for each in self.names if PurePath(each).name == CONFIG)
        return json.loads((self.path / name).read_bytes())


def _is_private(path: Path) -> bool:
    if path.name in OF_EACH_RECORDING:
        return True
    if path.name == GRAPH:
        return path.with_name(BIGRAM).exists() or not _is_general(path)
    if any(fnmatchcase(path.name, pattern) for pattern in JSON_NOTES):
        return any(map(_is_our_path, _strings(json.loads(path.read_bytes()))))
    return not any(fnmatchcase(path.name, pattern) for pattern in WEIGHTS_AND_UNITS)


def _is_general(graph: Path) -> bool:
    """A small --lexicon narrows general English to its own words, which may be a corpus's."""
    with np.load(graph) as arrays:
        words = len(arrays["words"]) + int(arrays["unwritable_words"])
        return bool(str(arrays["code"])) and words >= MAX_WORDS


def _is_our_path(text: str) -> bool:
    """Libraries note where they loaded a model from, and a folder may be named for a person.

    A published model's notes name its makers' folders, which do not exist here.
    """
    parts = PurePath(text).parts
    return text.startswith("/") and len(parts) > 2 and os.path.isdir(PurePath(*parts[:3]))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
