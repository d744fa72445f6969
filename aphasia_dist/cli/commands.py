"""The commands: each is a settings class, and a workflow that is imported only when it runs."""

from aphasia_dist.settings.align import AlignSettings
from aphasia_dist.settings.asr import FinetuneSettings, TranscribeSettings
from aphasia_dist.settings.benchmark import BenchmarkSettings
from aphasia_dist.settings.extract import ExtractSettings
from aphasia_dist.settings.inspect import InspectSettings
from aphasia_dist.settings.measures import MeasuresSettings
from aphasia_dist.settings.models import (
    ModelsListSettings,
    ModelsLogSettings,
    ModelsPromoteSettings,
    ModelsPullSettings,
)
from aphasia_dist.settings.needs import DoctorSettings, PrefetchSettings
from aphasia_dist.settings.ratings import RatingsCollectSettings, RatingsSheetsSettings
from aphasia_dist.settings.recognizer import TrainRecognizerSettings
from aphasia_dist.settings.schema import Settings
from aphasia_dist.settings.severity import AssessSettings, TrainSeveritySettings
from aphasia_dist.settings.submit import SubmitSettings

SUBMIT = "submit"  # which wraps another command, so that `cli.submit` reads its flags

# `aphasia train-severity` runs `train_severity` in `aphasia_dist.workflows.train_severity`,
# and `aphasia ratings sheets` runs `ratings_sheets` likewise. Those of `models` share one module.
COMMANDS: dict[str, type[Settings]] = {
    "inspect": InspectSettings,
    "align": AlignSettings,
    "extract": ExtractSettings,
    "train-severity": TrainSeveritySettings,
    "assess": AssessSettings,
    "finetune": FinetuneSettings,
    "train-recognizer": TrainRecognizerSettings,
    "transcribe": TranscribeSettings,
    "benchmark": BenchmarkSettings,
    "measures": MeasuresSettings,
    "ratings sheets": RatingsSheetsSettings,
    "ratings collect": RatingsCollectSettings,
    "models list": ModelsListSettings,
    "models promote": ModelsPromoteSettings,
    "models pull": ModelsPullSettings,
    "models log": ModelsLogSettings,
    "prefetch": PrefetchSettings,
    "doctor": DoctorSettings,
    SUBMIT: SubmitSettings,
}
# `aphasia tune COMMAND` takes that command's flags too, so `cli.tune` reads them itself.
TUNE_HELP = "Search for a command's best settings, on one machine or a cluster."
