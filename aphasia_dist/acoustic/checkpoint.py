"""Finding a recognizer's checkpoint, in a folder or on the hub. Imports no torch."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aphasia_dist.acoustic.toolkits.importing import (
    HYPERPARAMETERS,
    LANGUAGE_MODEL,
    TOKENIZER,
    TOOLKITS,
    Source,
    digest_of_files,
    require_toolkit,
)
from aphasia_dist.problems import UserError
from aphasia_dist.settings.model_names import model_path

# The checkpoints of Kollapally and Akes, and Parakeet.
SHORT_NAMES = {
    "whisper": "openai/whisper-large",
    "wav2vec2": "facebook/wav2vec2-base-960h",
    "nemo": "nvidia/stt_en_conformer_ctc_small",
    "speechbrain": "speechbrain/asr-transformer-transformerlm-librispeech",
    "parakeet": "nvidia/parakeet-ctc-0.6b",
}
TUNING = "tuning.json"  # only in the folders that `finetune` and `train-recognizer` write
DESCRIPTION_FILES: tuple[str, ...] = (
    "*config.json",
    "*.index.json",
    "vocab.json",
    "token*.json",
    "*tokens*.json",
)
DESCRIPTION_FILES += (TUNING,)
# Of the phone recognizers that `aphasia train-recognizer` writes.
LEXICON, BIGRAM, TIED_STATES = PHONE_FILES = "lexicon.txt", "bigram.json", "tied_states.safetensors"
PHONE_FORMAT = 1
HYBRID, WHISPER_CTC = "tdnn_blstm", "whisper_ctc"
WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference
DUPLICATE_FILES = ["model.*.safetensors", "pytorch_model.*.bin"]  # such as model.fp32-00001-of-…
TOOLKIT_FILES = (["*.nemo"], [HYPERPARAMETERS, "*.ckpt"])
HUB_LAYOUTS = [*([each, *DESCRIPTION_FILES, *PHONE_FILES] for each in WEIGHT_FILES), *TOOLKIT_FILES]


@dataclass(frozen=True)
class Checkpoint:
    name: str  # on the hub, or the folder's full path
    folder: Path
    files: list[Path]
    digest: str  # of the weights and of the files that describe them
    config: dict[str, Any]

    @property
    def family(self) -> str:
        """The name of its file in `backbones`, or `HYBRID`."""
        kind = self.config.get("model_type")
        return kind if kind in ("whisper", HYBRID, WHISPER_CTC, *TOOLKITS) else "transformers_ctc"

    @property
    def has_phones(self) -> bool:
        """Whether it is a phone recognizer, with its own lexicon and language model."""
        return "phones" in self.config

    @property
    def weight_files(self) -> list[Path]:
        return _weights(self.folder)


def find_ctc_checkpoint(name: str, may_import: bool = True) -> Checkpoint:
    checkpoint = find_checkpoint(name, may_import)
    if checkpoint.family == "whisper":
        raise UserError(f"recognizer '{name}' is not a CTC model: it is Whisper")
    return checkpoint


def find_checkpoint(name: str, may_import: bool = True, needs_head: bool = True) -> Checkpoint:
    """A folder or `.nemo` file if there is one of that name, else the hub's model, downloaded once.

    `may_import` must be false for a name that a file gave, and not the user.
    Without `needs_head`, a pretrained encoder alone will do.
    """
    name, folder = _located(name)
    if not _weights(folder) and not (folder / TUNING).exists() and (source := Source.at(folder)):
        folder = source.imported(name, may_import)
    if not (folder / "config.json").is_file() or not _weights(folder):
        raise UserError(f"recognizer '{name}' lacks a config.json or weights")
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except ValueError as error:
        raise UserError(f"{folder / 'config.json'} is not valid JSON: {error}") from None
    kind, patterns = config.get("model_type"), DESCRIPTION_FILES
    architecture = ", ".join(config.get("architectures") or ["unknown"])
    if kind in TOOLKITS:
        require_toolkit(kind)
        patterns += (TOKENIZER, LANGUAGE_MODEL)
    elif "phones" in config:
        if config["phones"].get("format", 0) > PHONE_FORMAT:
            raise UserError(f"recognizer '{name}' was written by a newer aphasia-dist: upgrade")
        patterns += PHONE_FILES
        needed = (LEXICON, BIGRAM, *[TIED_STATES] * (kind == HYBRID))
        if absent := [each for each in needed if not (folder / each).is_file()]:
            raise UserError(f"recognizer '{name}' lacks its {absent[0]}: copy its whole folder")
    elif needs_head and "ForCTC" not in architecture and kind != "whisper":
        raise UserError(f"recognizer '{name}' is not a CTC model or Whisper: it is {architecture}")

    files = _weights(folder) + sorted({f for each in patterns for f in folder.glob(each)})
    return Checkpoint(name, folder, files, digest_of_files(files, folder), config)


def hub_name(name: str) -> str | None:
    """The model of the hub that `name` stands for, unless it stands for a file or folder."""
    path = _named_path(name)
    if name.lower() in SHORT_NAMES and not (path / "config.json").exists() and not Source.at(path):
        name = SHORT_NAMES[name.lower()]
        path = Path(name)
    is_path = name.count("/") > 1 or name.startswith((".", "/", "~"))
    if is_path or path.suffix.lower() == ".nemo" or path.is_dir() or Source.at(path):
        return None
    return name


def is_downloaded(name: str) -> bool:
    return _downloaded(name) is not None


def _named_path(name: str) -> Path:
    path = model_path(name)
    if not (path / "config.json").exists() and (path / "model" / TUNING).exists():
        return path / "model"  # the --out of `aphasia finetune`
    return path


def _located(name: str) -> tuple[str, Path]:
    if on_hub := hub_name(name):
        if name.lower() in TOOLKITS:
            require_toolkit(name.lower())  # before the download
        # A complete copy in the cache is used as it is: no connection, the same weights each run.
        return on_hub, _downloaded(on_hub) or _download(on_hub)
    path = _named_path(name)
    if not path.is_dir() and not Source.at(path):
        raise UserError(f"unknown recognizer '{name}': there is no such file or folder")
    return str(path.absolute()), path.absolute()


def _weights(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in WEIGHT_FILES)), [])


def _downloaded(name: str) -> Path | None:
    for patterns in HUB_LAYOUTS:
        with suppress(Exception):  # the hub's errors share no base
            if any((folder := _snapshot(name, patterns, offline=True)).glob(patterns[0])):
                return folder
    return None


def _download(name: str) -> Path:
    for patterns in HUB_LAYOUTS:
        try:
            folder = _snapshot(name, patterns, offline=False)
        except Exception as error:  # nor do its HTTP client's
            if isinstance(error, OSError) and error.errno:
                raise
            raise UserError(
                f"unknown recognizer '{name}': it is not a folder, and Hugging Face does not "
                f"give it ({str(error).strip().splitlines()[0]}). A name there has its owner, "
                f"as in openai/whisper-tiny; the short names are {', '.join(SHORT_NAMES)}. "
                "For a machine with no internet, first run `aphasia prefetch` on one that has it"
            ) from None
        if any(folder.glob(patterns[0])):
            break
    return folder


def _snapshot(name: str, patterns: list[str], offline: bool) -> Path:
    from huggingface_hub import snapshot_download

    wanted: dict[str, Any] = {"allow_patterns": patterns, "ignore_patterns": DUPLICATE_FILES}
    return Path(snapshot_download(name, local_files_only=offline, **wanted))
