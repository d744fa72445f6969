"""What `mlflow.pyfunc.load_model` and `mlflow models serve` load: audio bytes in, a row out."""

import base64
import binascii
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl

from aphasia_dist.allocator import keep_freed_memory
from aphasia_dist.corpus.audio import SAMPLE_RATE, as_mp3, read_audio
from aphasia_dist.runtime.cluster import local_cores
from aphasia_dist.runtime.registry.contents import ModelFolder
from aphasia_dist.runtime.registry.sealing import sealed_files, unsealed_view
from aphasia_dist.runtime.registry.signature import AUDIO, OUTPUTS, refusal
from aphasia_dist.serving.listeners import LISTENERS, Heard, ServingSettings

WARM_UP_SECONDS = 4
# These types hold a missing value as such. A NaN would make the server's answer invalid JSON.
PANDAS_TYPES = {float: "Float64", int: "Int64", bool: "boolean"}


class ServedModel:
    """Safe to call from several threads, as MLflow's server does."""

    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        if sealed_files(folder):
            self._view = tempfile.TemporaryDirectory()  # gone with this model
            unsealed_view(folder, Path(self._view.name))
            folder = Path(self._view.name)
        kind, settings = ModelFolder.at(folder).kind, ServingSettings.from_values(config)
        keep_freed_memory()
        self.schema = OUTPUTS[kind]
        cores = min(settings.workers or local_cores(), local_cores())
        self.listen = LISTENERS[kind](folder, settings, cores)
        self._warm_up()

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """An unreadable recording gets a row with its problem, unless there is no other."""
        heard = [self._hear(_decoded(bytes(content))) for content in data[AUDIO]]
        if heard and not any(row for row, _ in heard):
            cause = heard[0][1][0].problem.removesuffix("; recording left out")
            raise refusal(f"{cause}. '{AUDIO}' takes a media file's bytes, never its path or URL")
        rows = [(row or {}) | {"problems": [r.problem for r in remarks]} for row, remarks in heard]
        columns = pl.DataFrame(rows, self.schema).to_dict(as_series=False)
        kinds = {name: PANDAS_TYPES.get(t.to_python(), object) for name, t in self.schema.items()}
        return pd.DataFrame({k: pd.Series(v, dtype=kinds[k]) for k, v in columns.items()})

    def _hear(self, content: bytes) -> Heard:
        # Read as any recording is: by a list of formats, none of which can name another file.
        with tempfile.TemporaryDirectory() as folder:
            media = Path(folder) / AUDIO
            media.write_bytes(content)
            return self.listen(media)

    def _warm_up(self) -> None:
        """The search is compiled on first use, which could outlast a request's time limit."""
        with resources.path("aphasia_dist.acoustic", "calibration.opus") as speech:
            self._hear(as_mp3(read_audio(speech).samples[: WARM_UP_SECONDS * SAMPLE_RATE]))


def _decoded(content: bytes) -> bytes:
    """MLflow decodes base64 in `dataframe_records` and `dataframe_split`, but not in `inputs`."""
    if content.isascii():
        with suppress(binascii.Error):
            return base64.b64decode(content)
    return content


def _load_pyfunc(path: str, model_config: Mapping[str, Any] | None = None) -> ServedModel:
    """MLflow calls this by its name."""
    return ServedModel(Path(path), model_config or {})
