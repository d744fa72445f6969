"""`aphasia train-recognizer`: unimpaired speech in; a phone recognizer for `extract` out."""

from pathlib import Path

import polars as pl

from aphasia_dist.extras import require
from aphasia_dist.phones.hybrid import Hybrid
from aphasia_dist.problems import Problem
from aphasia_dist.reports.overview import causes
from aphasia_dist.reports.page import write_report
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.lease import lease
from aphasia_dist.runtime.run_record import TrainingData
from aphasia_dist.runtime.tracking import log_run
from aphasia_dist.runtime.train import train_all
from aphasia_dist.settings.recognizer import TrainRecognizerSettings
from aphasia_dist.workflows.outcome import Outcome, write_problems, write_run_record
from aphasia_dist.workflows.recognizer_check import error_table
from aphasia_dist.workflows.recognizer_plan import ERRORS, RecognizerPlan, plan_recognizer
from aphasia_dist.workflows.training_speech import by_split

POOR_PHONE_ERROR = 0.5
POOR = "it gets over half of the phones wrong: give it more speech or more epochs"


def train_recognizer(settings: TrainRecognizerSettings) -> Outcome:
    require("mlflow")
    out, model = settings.out, settings.out / "model"
    with lease(out):
        plan = plan_recognizer(settings)
        data, kind, problems = plan.data, plan.kind, plan.problems
        (trained,) = train_all([plan.run(settings)], settings)
        check = plan.save(settings, trained.weights, model)

        found = {str(settings.kind): check.of_network(settings.device)}
        if isinstance(kind, Hybrid):
            found["gmm"] = check.of_gmm(kind.data)
        errors = error_table(found, "test" if data.speech.test else "validation", plan.token_name)
        write_csv(out / ERRORS, errors)
        own, curves = errors.row(0, named=True), trained.curves
        if own["phone_error_rate"] > POOR_PHONE_ERROR:
            problems.append(Problem(str(model), None, POOR))
        metrics = {f"{own['split']}_{k}": v for k, v in own.items() if k.endswith("rate")}
        metrics |= {"validation_loss": -max(curves.score), "best_epoch": curves.best_epoch + 1}
        trained_on = data.people.filter(split="train")
        described = TrainingData(
            kind.digest,
            plan.vocabulary.language or None,
            people=trained_on.height,
            hours=float(trained_on["seconds"].sum()) / 3600,
        )
        problems += log_run(
            out,
            "train-recognizer",
            settings,
            metrics,
            {"recognizer": curves},
            model,
            data=described,
        )
        write_problems(out, problems)
        write_report(
            out,
            "train_recognizer.html",
            record=write_run_record(settings, plan.digests),
            curves=curves,
            errors=errors.rows(),
            token_name=plan.token_name,
            units=plan.vocabulary.units,
            coverage=data.coverage,
            missing_words=data.missing_words.height,
            unaligned=len(kind.left_out),
            splits=by_split(data.people),
            causes=causes(problems),
        )
    return Outcome(_headline(errors, plan, model), problems)


def _headline(errors: pl.DataFrame, plan: RecognizerPlan, model: Path) -> str:
    lines = [
        f"{name} on {split} people: phone error {phones:.3f}, {plan.token_name} error {words:.3f}."
        for name, split, _, phones, words in errors.rows()
    ]
    return "\n".join(
        [
            f"Lexicon coverage: {plan.data.coverage:.1%}. "
            f"Utterances that could not be aligned: {len(plan.kind.left_out):,}.",
            *lines,
            f"The model is in {model}, but {POOR}"
            if errors["phone_error_rate"][0] > POOR_PHONE_ERROR
            else f"Use it with: aphasia extract CORPUS --recognizer {model}",
        ]
    )
