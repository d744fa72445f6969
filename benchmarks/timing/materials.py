"""What the cases need, made on first use and kept in the working folder. None of it is timed."""

import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from ratios import run_together

from timing.cases import CASES
from timing.interfaces import APHASIA, Call

MODELS = {"severity": "train-severity", "tuned": "finetune", "phones": "train-recognizer"}


class Materials:
    """A mapping for `str.format_map`. `models` are folders to use in place of training any."""

    def __init__(self, corpus: Path, size: str, folder: Path, models: Mapping[str, Path]) -> None:
        self.corpus, self.size, self.folder, self.models = corpus, size, folder, models

    def __getitem__(self, name: str) -> Path | str:
        match name.split("_"):
            case ["speech"]:
                inputs = [sys.executable, "-m", "timing.inputs", self.corpus, self.size]
                return self._once(self.speech_folder, lambda: _run(*inputs, self.speech_folder))
            case ["features"]:
                return self.result_of("extract")
            case ["scored"]:
                return self.result_of("benchmark --hypotheses")
            case ["unlogged"]:
                return self._unlogged("severity")
            case [model] if model in MODELS:
                pilot = Materials(self.corpus, "pilot", self.folder, self.models)
                return self.models.get(model) or pilot.result_of(MODELS[model]) / "model"
            case [model, "name"]:
                self._once(self.folder / name, lambda: self._register(model))
                return model
            case ["registered", model]:
                return f"models:/{self[f'{model}_name']}/latest"
        raise KeyError(name)

    @property
    def speech_folder(self) -> Path:
        return self.folder / self.size / "speech"

    def out_of(self, case: str) -> Path:
        return self.folder / self.size / case.replace(" ", "")

    def result_of(self, case: str) -> Path:
        """A timed run's result serves too, if there is one."""
        if not ((out := self.out_of(case)) / "report.html").exists():
            _run(*Call.of(CASES[case], self, out).cli())
        return out

    def _register(self, model: str) -> None:
        _run(*APHASIA, "models", "log", self._unlogged(model), "--register", model)

    def _unlogged(self, model: str) -> Path:
        shutil.rmtree(out := self.folder / "unlogged", ignore_errors=True)
        shutil.copytree(self[model], out / "model")
        return out

    def _once(self, path: Path, make: Callable[[], None]) -> Path:
        if not (done := path.with_suffix(".done")).exists():
            make()
            done.touch()
        return path


def _run(*command: object) -> None:
    run_together([command])
