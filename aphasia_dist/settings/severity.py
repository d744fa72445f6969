"""Settings of `aphasia train-severity` and `aphasia assess`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from aphasia_dist.settings.corpus import CorpusSettings, SelectionSettings
from aphasia_dist.settings.extract import ComputeSettings
from aphasia_dist.settings.schema import setting
from aphasia_dist.settings.severity_recipe import CnnRecipe, RegressionRecipe
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.settings.voices import VoiceSettings

DEFAULT_ARCHITECTURE = "regression"

Architecture = Literal["regression", "siamese-s1", "siamese-s2", "2-channel-s1", "2-channel-s2"]
CNN_ARCHITECTURES = get_args(Architecture)[1:]


@dataclass(frozen=True, kw_only=True)
class TrainSeveritySettings(CnnRecipe, RegressionRecipe, TrainingSettings, SelectionSettings):
    """Train and cross-validate a severity model on extracted features."""

    features: tuple[Path, ...] = setting("the --out of `aphasia extract`", positional=True)
    cutoff: float = setting("the AQ from which a person is High-AQ", 90.0, at_least=0, at_most=100)
    architecture: Architecture = setting("the model to save", DEFAULT_ARCHITECTURE)
    paper: bool = setting("also run Qin et al.'s four CNNs and their forests", False)
    folds: int = setting("of the cross-validation by person", 5, at_least=2, at_most=100)


@dataclass(frozen=True, kw_only=True)
class AssessSettings(VoiceSettings, ComputeSettings, CorpusSettings):
    """Estimate each recording's AQ, and find its suspect words."""

    corpus: tuple[Path, ...] = setting(
        "recordings, transcripts, folders of either, or a table", positional=True
    )
    model: Path = setting("the `model` folder of `aphasia train-severity`, or models:/NAME@ALIAS")
    transcript: bool = setting("find suspects among the transcript's words, if there is one", True)
    recalibrate: bool = setting("save the model with intervals fitted to the known AQs", False)
