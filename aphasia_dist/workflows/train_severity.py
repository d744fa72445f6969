"""`aphasia train-severity`: features in; cross-validated results and a model out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.corpus.seen_people import SeenPeople
from aphasia_dist.digests import file_digest
from aphasia_dist.extras import require
from aphasia_dist.posteriors.index import INDEX
from aphasia_dist.posteriors.recognizer import Recognizer
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.reports.overview import causes
from aphasia_dist.reports.page import write_report
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.lease import lease
from aphasia_dist.runtime.run_record import TrainingData
from aphasia_dist.runtime.tracking import log_run
from aphasia_dist.settings.severity import DEFAULT_ARCHITECTURE, TrainSeveritySettings
from aphasia_dist.severity.evaluation import ESTIMATES, classification_table, regression_table
from aphasia_dist.severity.model import SeverityModel, check_replaceable
from aphasia_dist.workflows.outcome import Outcome, write_problems, write_run_record
from aphasia_dist.workflows.severity_models import BASELINE, Experiment, run_experiment
from aphasia_dist.workflows.severity_set import SeveritySet, read_severity_set

TABLES = ("results.csv", "regression.csv", "segment_auc.csv", "predictions.csv")
MODEL_SCORES = ("people", "correlation", "mean_absolute_error", "coverage")


def train_severity(settings: TrainSeveritySettings) -> Outcome:
    require("mlflow", "sklearn")
    out, problems = settings.out, list[Problem]()
    inputs = checked_inputs(settings)
    with lease(out):
        data = read_severity_set(settings, problems)
        refuse_to_overwrite(out, (*TABLES, "problems.csv"), inputs)
        check_replaceable(out / "model")
        described = data.features.summary["recognizer"]
        recognizer = Recognizer.load(data.features.folder, described, described["network"])
        experiment = run_experiment(data, settings)

        predictions = pl.concat(experiment.predictions)
        decisions = pl.concat(experiment.decisions).join(
            data.recordings.select("recording", "aq"), "recording", maintain_order="left"
        )
        results = classification_table(decisions, settings.cutoff, settings.seed)
        regression = regression_table(predictions, settings.seed)
        overall = {row["model"]: row for row in regression.filter(subset="all").to_dicts()}
        own = predictions.filter(model=settings.architecture, test="person").sort("recording")
        own = own.select("recording", "person", "fold", *ESTIMATES, "probability_high")
        scores = {name: overall[settings.architecture][name] for name in MODEL_SCORES}
        scores["baseline_mean_absolute_error"] = overall[BASELINE]["mean_absolute_error"]

        model = _final_model(data, experiment, recognizer, settings.architecture, scores)
        model.save(out / "model")
        for name, table in zip(
            TABLES, (results, regression, experiment.segment_auc, own), strict=True
        ):
            write_csv(out / name, table.with_columns(pl.col(pl.Float64).round(4)))
        metrics, totals = _metrics(results, overall), _totals(data, recognizer)
        problems += log_run(
            out, "severity", settings, metrics, experiment.curves, out / "model", data=totals
        )
        write_problems(out, problems)
        write_report(
            out,
            "severity.html",
            record=write_run_record(settings, {path: file_digest(path) for path in inputs}),
            overall=overall[settings.architecture],
            baseline=overall[BASELINE],
            points=own.select("aq", "predicted_aq", "recording").rows(),
            results=results.to_dicts(),
            regression=regression.to_dicts(),
            segment_auc=experiment.segment_auc.to_dicts(),
            causes=causes(problems),
        )
    correlation = "undefined" if scores["correlation"] is None else f"{scores['correlation']:.3f}"
    headline = (
        f"Cross-validated on {scores['people']} people: correlation {correlation}, mean error "
        f"{scores['mean_absolute_error']:.1f} (timing alone: "
        f"{scores['baseline_mean_absolute_error']:.1f}). Model: {out / 'model'}"
    )
    return Outcome(headline, problems)


def checked_inputs(settings: TrainSeveritySettings) -> list[Path]:
    if any(settings.out.resolve() == folder.resolve() for folder in settings.features):
        raise UserError(f"{settings.out} holds the features and their report: choose another --out")
    tables = filter(None, (settings.speakers, settings.splits))
    return [*(folder / INDEX for folder in settings.features), *tables]


def _final_model(
    data: SeveritySet,
    experiment: Experiment,
    recognizer: Recognizer,
    architecture: str,
    scores: dict[str, Any],
) -> SeverityModel:
    recordings = data.recordings
    compared = ["aq", "mismatch", "speech_seconds", "words_per_minute"]
    compared += ["pause_share", "mean_pause_seconds"]
    return SeverityModel(
        architecture=architecture,
        recognizer=recognizer,
        estimator=experiment.final[architecture],
        reference=experiment.final[DEFAULT_ARCHITECTURE].regression,
        cnn_weights=experiment.cnn_weights,
        seen=SeenPeople.of(
            [*recordings["person"], *recordings["recording"], *data.in_language_model]
        ),
        group={
            name: sorted(round(x, 3) for x in recordings[name].drop_nulls()) for name in compared
        },
        scores=scores,
    )


def _totals(data: SeveritySet, recognizer: Recognizer) -> TrainingData:
    table = data.features.table
    return TrainingData(
        digest=data.digest,
        language=recognizer.language.code or None,
        people=len(data.aq_by_person),
        recordings=data.recordings.height,
        hours=float((table["end"] - table["start"]).sum()) / 3600,
    )


def _metrics(results: pl.DataFrame, overall: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """Named by model and fusion alone: a subset's name could be a site's."""
    rows = {f"{row['model']}/{row['fusion']}": row for row in results.to_dicts()} | dict(overall)
    return {
        f"{prefix}/{name}": value
        for prefix, row in rows.items()
        for name, value in row.items()
        if isinstance(value, int | float)
    }
