"""Importing a toolkit's own format, once, into a plain folder in the cache. Imports no torch.

The toolkits' loaders build whatever their YAML names. Here it is only read, as data.
"""

import json
import pickle
import tarfile
import zlib
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Self

from filelock import FileLock
from yaml import YAMLError

from aphasia_dist.digests import digest_of, model_digests
from aphasia_dist.environment import cache_folder
from aphasia_dist.extras import require
from aphasia_dist.files import atomic_folder
from aphasia_dist.problems import UserError

IMPORT_FORMAT = 1
HYPERPARAMETERS = "hyperparams.yaml"
WEIGHTS, LANGUAGE_MODEL, TOKENIZER = "model.safetensors", "lm.safetensors", "tokenizer.model"
TOOLKITS = {"nemo": "NeMo", "speechbrain": "SpeechBrain"}  # by the name of module and extra

#: What the libraries raise over a damaged file, or arguments that they do not know.
FAULTS: tuple[type[Exception], ...] = (
    *(ArithmeticError, AssertionError, AttributeError, EOFError, LookupError, RuntimeError),
    *(TypeError, ValueError, YAMLError, pickle.PickleError, tarfile.TarError, zlib.error),
)


@dataclass(frozen=True)
class Source:
    toolkit: str
    files: list[Path]  # the first is the one that describes the model

    @classmethod
    def at(cls, path: Path) -> Self | None:
        if path.is_file():
            if path.name == HYPERPARAMETERS:
                return cls.at(path.parent)
            return cls("nemo", [path]) if path.suffix.lower() == ".nemo" else None
        if (path / HYPERPARAMETERS).is_file():
            return cls("speechbrain", [path / HYPERPARAMETERS, *_visible(path, "*.ckpt")])
        archives = _visible(path, "*.nemo")
        if len(archives) > 1:
            raise UserError(f"{path} holds several .nemo files: name one")
        return cls("nemo", archives) if archives else None

    def imported(self, name: str, may_import: bool) -> Path:
        """The plain folder. `name` is what the user called the source."""
        require_toolkit(self.toolkit)
        digest = digest_of_files(self.files, self.files[0])
        folder = cache_folder() / f"{self.toolkit}-{IMPORT_FORMAT}-{digest}"
        with FileLock(f"{folder}.lock"):
            if not (folder / WEIGHTS).exists():
                if not may_import:
                    raise UserError(
                        f"recognizer '{name}' is in {TOOLKITS[self.toolkit]}'s own format, which "
                        "is imported only when you name it: give it to `aphasia extract` again"
                    )
                with atomic_folder(folder) as partial:
                    self._convert(name, partial)
        return folder

    def _convert(self, name: str, folder: Path) -> None:
        module = import_module(f"aphasia_dist.acoustic.toolkits.{self.toolkit}_format")
        try:
            config = {"model_type": self.toolkit, **module.convert(self.files[0], folder)}
            (folder / "config.json").write_text(json.dumps(config, indent=1))
        except FAULTS as error:
            raise UserError(f"recognizer '{name}' cannot be imported: {cause_of(error)}") from None


def require_toolkit(toolkit: str) -> None:
    require(toolkit, "sentencepiece", extra=toolkit, purpose=f"a {TOOLKITS[toolkit]} recognizer")


def cause_of(error: Exception) -> str:
    if isinstance(error, pickle.PickleError):  # torch's message advises running the pickle
        return "its weights are damaged, or hold more than arrays"
    text = " ".join(str(error).split())[:300]
    return f"it lacks {text}" if isinstance(error, KeyError) else text or type(error).__name__


def digest_of_files(files: list[Path], place: Path) -> str:
    """Of their names and contents."""
    digests = model_digests(files, str(place))
    return digest_of({file.name: digests[file] for file in files})


def _visible(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
