"""Which models a machine with no internet would lack. Imports no torch."""

import json
from pathlib import Path

from aphasia_dist.acoustic.checkpoint import hub_name, is_downloaded
from aphasia_dist.diarization.weights import CACHED_WEIGHTS
from aphasia_dist.environment import cache_folder
from aphasia_dist.posteriors.index import SUMMARY
from aphasia_dist.settings.extract import RecognizerSettings
from aphasia_dist.settings.model_names import is_registered
from aphasia_dist.settings.needs import NeedsSettings, named_models
from aphasia_dist.settings.schema import Settings

SPEAKER_MODEL = "speaker-model"


def missing_models(command: str, settings: Settings) -> list[str]:
    """What the command would have to download, by the names that `aphasia prefetch` takes."""
    values = vars(settings)
    names = named_models(values)
    if command == "train-severity":  # which copies the features' recognizer into its model
        names += [name for folder in values["features"] for name in _recognizer_of(folder)]
    if "voices" in values and values["voices"] != 1 and not values["voice_model"]:
        names.append(SPEAKER_MODEL)
    return [name for name in dict.fromkeys(names) if would_download(name)]


def wanted_models(settings: NeedsSettings) -> list[str]:
    """The defaults and those named. A folder, which a job may yet have to write, is left out."""
    names = dict.fromkeys([RecognizerSettings.recognizer, SPEAKER_MODEL, *settings.models])
    return [name for name in names if is_registered(name) or _on_hub(name)]


def would_download(name: str) -> bool:
    if name == SPEAKER_MODEL:
        return not (cache_folder() / CACHED_WEIGHTS).exists()
    on_hub = _on_hub(name)
    return bool(on_hub and not is_downloaded(on_hub))


def _on_hub(name: str) -> str | None:
    """`tuned/model` looks like a name there until the job that trains it has run."""
    path = Path(name)
    is_awaited = "/" in name and (path.name == "model" or path.parent.is_dir())
    return None if is_awaited or is_registered(name) else hub_name(name)


def _recognizer_of(features: Path) -> list[str]:
    try:
        return [json.loads((features / SUMMARY).read_bytes())["recognizer"]["network"]]
    except OSError, ValueError, KeyError:  # an earlier job is to write it, or the command will say
        return []
