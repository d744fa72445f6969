"""`aphasia assess`: recordings in; estimates, suspect words and a clinician's report out."""

import dataclasses
import json
from typing import Any

import polars as pl

from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.diarization.dialogue import with_voices
from aphasia_dist.digests import file_digest
from aphasia_dist.files import write_atomically
from aphasia_dist.metrics.prediction import regression_scores
from aphasia_dist.posteriors.extraction_job import ExtractionJob
from aphasia_dist.posteriors.index import INDEX, Features, index_table
from aphasia_dist.posteriors.shards import ShardStore
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.reports.assessment import write_assessment
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.lease import lease
from aphasia_dist.settings.model_names import model_path
from aphasia_dist.settings.severity import AssessSettings
from aphasia_dist.severity import assessment
from aphasia_dist.severity.calibration import MIN_PEOPLE, calibrate
from aphasia_dist.severity.coded_errors import suspect_scores
from aphasia_dist.severity.evaluation import ESTIMATES
from aphasia_dist.severity.model import DESCRIPTION, SeverityModel, check_replaceable
from aphasia_dist.workflows.examination import examine
from aphasia_dist.workflows.extraction import in_language, run_extraction
from aphasia_dist.workflows.outcome import Outcome, nothing_usable, write_problems, write_run_record
from aphasia_dist.workflows.voices import (
    VOICE_RESULTS,
    separate_voices,
    voices_headline,
    write_voices,
)

RESULTS = (
    "assessment.csv",
    "suspects.csv",
    *VOICE_RESULTS,
    "evaluation.json",
    "problems.csv",
    "run.json",
    "report.html",
    "report-to-share.html",
)


def assess(settings: AssessSettings) -> Outcome:
    out, folder = settings.out, model_path(settings.model)
    model = SeverityModel.load(folder, settings.model)
    if any((out / name).exists() for name in (INDEX, "predictions.csv")):
        raise UserError(f"{out} holds another command's results: choose another --out")
    with lease(out):
        corpus = read_corpus(settings, takes_bare=True)
        refuse_to_overwrite(out, RESULTS, corpus.sources)
        problems, store = list(corpus.problems), ShardStore(out / "features")
        recordings = in_language(corpus.recordings, model.recognizer, problems)
        separations = separate_voices(recordings, settings, problems)
        recordings = [with_voices(each, separations.get(each.name)) for each in recordings]
        done = run_extraction(ExtractionJob(model.recognizer, settings, store), recordings)
        problems += done.problems
        # A silent recording was heard, and gets a row without an estimate; an unreadable one none.
        table = index_table(done.recordings, done.receipts, ())
        extracted, faulty = set(table["recording"]), {each.file for each in done.problems}
        heard = [
            each
            for each in done.recordings
            if each.name in extracted
            or (each.is_bare and str(each.source.absolute()) not in faulty)
        ]
        if not heard:
            for name in RESULTS:  # an earlier person's report must not pass for this one's
                (out / name).unlink(missing_ok=True)
            raise nothing_usable(out, "no recording could be assessed", problems)
        store.keep_only(done.receipts)
        pauses = {"pause_units": model.recognizer.language.pause_units}
        features = Features(out / "features", table, pauses)
        found = examine(heard, features, separations, faulty, model, settings)

        rows = pl.DataFrame(found.rows, assessment.SCHEMA)
        for recording, reason in zip(heard, rows["no_estimate"], strict=True):
            if reason:
                cause = f"no estimate for '{recording.name}': {reason}"
                problems.append(Problem(str(recording.source), None, cause))
        known = rows.drop_nulls(ESTIMATES).filter(~pl.col("seen_in_training").fill_null(False))
        evaluation = _evaluation(known, found.coded_words)
        write_csv(out / "assessment.csv", rows.with_columns(pl.col(pl.Float64).round(3)))
        write_csv(out / "suspects.csv", pl.concat(found.words))
        write_voices(out, found.dialogues)
        write_atomically(out / "evaluation.json", json.dumps(evaluation, indent=1))
        write_problems(out, problems)
        inputs = {path: file_digest(path) for path in (*corpus.sources, folder / DESCRIPTION)}
        record = write_run_record(settings, inputs | done.media_digests)
        details: dict[str, Any] = {"suspects": found.listening, "voices_view": found.voices}
        write_assessment(out, heard, rows, details, model, evaluation, problems, record)
        headline = _headline(rows, len(corpus.recordings))
        if settings.recalibrate:
            headline += _recalibrate(model, known, settings)
    return Outcome(headline + voices_headline(found.dialogues), problems)


def _evaluation(known: pl.DataFrame, coded_words: list[pl.DataFrame]) -> dict[str, Any]:
    """Scores against the known AQs of people outside the training set, and against error codes."""
    estimates = None
    if known.height:
        estimates = {"people": known["person"].n_unique(), "recordings": known.height}
        estimates |= {"overlap_checked": not known["seen_in_training"].has_nulls()}
        estimates |= regression_scores(*known.select(ESTIMATES).to_numpy().T)  # type: ignore[arg-type]
    return {"estimates": estimates, "suspects": suspect_scores(pl.concat(coded_words))}


def _recalibrate(model: SeverityModel, known: pl.DataFrame, settings: AssessSettings) -> str:
    folder, people = settings.out / "model", known["person"].to_list()
    if len(set(people)) < MIN_PEOPLE:
        raise UserError(
            f"--recalibrate needs {MIN_PEOPLE} people with an AQ and an estimate whom the model "
            f"has not seen, and there are {len(set(people))}; the assessment itself is written"
        )
    check_replaceable(folder)
    calibration = calibrate(known["aq"].to_numpy(), known["predicted_aq"].to_numpy(), people)
    estimator = dataclasses.replace(model.estimator, calibration=calibration)
    scores = model.scores | {"recalibrated_on_people": len(set(people))}
    dataclasses.replace(model, estimator=estimator, scores=scores).save(folder)
    return f" Recalibrated model: {folder}"


def _headline(rows: pl.DataFrame, recordings: int) -> str:
    if recordings > 1:
        return f"Estimates for {rows['predicted_aq'].count():,} of {recordings:,} recordings."
    row = rows.row(0, named=True)
    if row["no_estimate"]:
        return "No estimate for {recording}: {no_estimate}.".format(**row)
    estimate = "{recording}: estimated AQ {predicted_aq:.1f} ({band}), "
    estimate += "90% interval {aq_low:.0f} to {aq_high:.0f}."
    return (estimate + " Caution: {caution}." * bool(row["caution"])).format(**row)
