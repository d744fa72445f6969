"""Each command's arguments, and the bare script that it is set beside.

A name in braces is one of `Materials`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

WAV2VEC2, WHISPER = "facebook/wav2vec2-base-960h", "openai/whisper-tiny"
TIMED = {"media": "{speech}/media"}
SMALLEST = ("utterance",)
TRAINABLE = ("pilot", "half-hour", "five-hours")
ORDINARY = ("utterance", "recording", "half-hour", "five-hours")


@dataclass(frozen=True)
class Case:
    command: str
    source: str  # its positional arguments
    limit: str  # the arguments of `limits.py`
    flags: Mapping[str, str] = field(default_factory=dict)
    sizes: tuple[str, ...] = ORDINARY
    #: The flags that make it take its model from the registry, or put it there.
    registry: Mapping[str, str] = field(default_factory=dict)
    takes_out: bool = True


CASES = {
    "help": Case("--help", "", "reading argparse", sizes=SMALLEST, takes_out=False),
    "inspect": Case("inspect", "{speech}/timed", "chat {speech}/timed", TIMED),
    "measures": Case("measures", "{speech}/timed", "parsing {speech}/references.csv"),
    "benchmark --hypotheses": Case(
        "benchmark",
        "{speech}/timed",
        "parsing {speech}/references.csv {speech}/hypotheses.csv",
        TIMED | {"hypotheses": "{speech}/hypotheses.csv"},
    ),
    "ratings sheets": Case("ratings sheets", "{scored}", "sounds {speech}"),
    "ratings collect": Case(
        "ratings collect",
        "{speech}/ratings.csv",
        "reading polars,scipy.special {speech}/ratings.csv",
    ),
    "extract": Case(
        "extract",
        "{speech}/timed",
        f"network {WAV2VEC2} {{speech}}",
        TIMED,
        registry={"recognizer": "{registered_phones}"},
    ),
    "align": Case(
        "align",
        "{speech}/untimed",
        f"network {WAV2VEC2} {{speech}}",
        TIMED,
        registry={"recognizer": "{registered_phones}"},
    ),
    "assess": Case(
        "assess",
        "{speech}/media",
        f"network {WAV2VEC2} {{speech}}",
        {"model": "{severity}"},
        registry={"model": "{registered_severity}"},
    ),
    "transcribe": Case(
        "transcribe",
        "{speech}/media",
        "network {tuned} {speech}",
        {"model": "{tuned}"},
        registry={"model": "{registered_tuned}"},
    ),
    "benchmark --model": Case(
        "benchmark",
        "{speech}/timed",
        "network {tuned} {speech}",
        TIMED | {"model": "{tuned}"},
        registry={"model": "{registered_tuned}"},
    ),
    "train-severity": Case(
        "train-severity",
        "{features}",
        "reading polars,mlflow {features}",
        sizes=TRAINABLE,
        registry={"register": "new-severity"},
    ),
    "finetune": Case(
        "finetune",
        "{speech}/timed",
        f"epoch {WHISPER} 0 {{speech}}",
        TIMED | {"model": WHISPER, "epochs": "1"},
        TRAINABLE,
        registry={"register": "new-tuned"},
    ),
    "train-recognizer": Case(
        "train-recognizer",
        "{speech}/timed",
        f"epoch {WAV2VEC2} 11 {{speech}}",
        TIMED | {"kind": "ctc", "frozen_layers": "11", "epochs": "1"},
        TRAINABLE,
        registry={"register": "new-phones"},
    ),
    "tune": Case(
        "tune train-severity",
        "{features}",
        "reading polars,mlflow,optuna {features}",
        {"trials": "4"},
        TRAINABLE[1:],  # it sets test people aside, and the pilot may then have too few
        registry={"register": "new-severity"},
    ),
    "models list": Case("models list", "", "reading mlflow", sizes=SMALLEST, takes_out=False),
    "models promote": Case(
        "models promote", "{severity_name} 1 best", "reading mlflow", {}, SMALLEST, takes_out=False
    ),
    "models pull": Case(
        "models pull", "{registered_severity}", "reading mlflow {severity}", sizes=SMALLEST
    ),
    "models log": Case(
        "models log",
        "{unlogged}",
        "reading mlflow {severity}",
        {"register": "new-severity"},
        SMALLEST,
        takes_out=False,
    ),
}
