"""Writing a fine-tuned model: its base's description, the new weights, and their origin."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from aphasia_dist.acoustic.backbone import Backbone
from aphasia_dist.acoustic.checkpoint import TUNING, Checkpoint
from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.asr.lora import merged
from aphasia_dist.corpus.seen_people import SeenPeople
from aphasia_dist.files import atomic_folder, refuse_foreign_files, write_atomically
from aphasia_dist.problems import UserError
from aphasia_dist.training.checkpoint import write_tensors

CONFIG, WEIGHTS = "config.json", "model.safetensors"


def check_replaceable(folder: Path, base: Checkpoint | None) -> None:
    if not folder.exists():
        return
    if base and folder.samefile(base.folder):
        raise UserError(f"the results would overwrite the model {folder}: choose another --out")
    own = json.loads((folder / TUNING).read_bytes())["files"] if (folder / TUNING).exists() else []
    refuse_foreign_files(folder, own)


def save_model(
    folder: Path, backbone: Backbone, learned: Path, recipe: Mapping[str, Any], names: Iterable[str]
) -> None:
    """`names` are of the people and recordings that it has seen."""
    base = backbone.checkpoint
    weights = load_file(learned)
    if recipe["lora_rank"]:
        weights = merged(backbone.network().state_dict(), weights)
    weights = {name: each for name, each in weights.items() if name not in backbone.tied}
    write_model(folder, base, weights, recipe, names)


def write_model(
    folder: Path,
    base: Checkpoint,
    weights: Mapping[str, Tensor],
    recipe: Mapping[str, Any],
    names: Iterable[str],
) -> None:
    """`base` with other weights."""
    weights = {name: each.contiguous() for name, each in weights.items()}
    copied = [p for p in base.files if p not in base.weight_files and ".index." not in p.name]
    files = sorted({CONFIG, WEIGHTS, TUNING, *(path.name for path in copied)})
    earlier = Tuning.of(base)
    seen = [*(earlier.seen if earlier else []), SeenPeople.of(names)]
    with atomic_folder(folder) as partial:
        for path in copied:
            shutil.copyfile(path, partial / path.name)
        write_tensors(partial / WEIGHTS, weights, {"format": "pt"})
        write_atomically(partial / CONFIG, json.dumps(base.config, indent=1))
        write_atomically(partial / TUNING, Tuning(base.digest, dict(recipe), seen, files).as_json())
