"""`aphasia assess`: recordings in; estimates, suspect words and a clinician's report out."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.records import Recording
from aphasia_dist.digests import file_digest
from aphasia_dist.files import write_atomically
from aphasia_dist.metrics.prediction import regression_scores
from aphasia_dist.posteriors.extraction_job import ExtractionJob
from aphasia_dist.posteriors.index import INDEX, Features, index_table
from aphasia_dist.posteriors.shards import ShardStore
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.reports.assessment import MAX_DETAILED, Listening, listening, write_assessment
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.lease import lease
from aphasia_dist.settings.model_names import model_path
from aphasia_dist.settings.severity import AssessSettings
from aphasia_dist.severity import assessment, suspects
from aphasia_dist.severity.alignment import Aligner
from aphasia_dist.severity.calibration import MIN_PEOPLE, calibrate
from aphasia_dist.severity.coded_errors import expected_words, labelled_words, suspect_scores
from aphasia_dist.severity.evaluation import ESTIMATES
from aphasia_dist.severity.model import DESCRIPTION, SeverityModel, check_replaceable
from aphasia_dist.severity.speech import read_speech
from aphasia_dist.workflows.extraction import in_language, run_extraction
from aphasia_dist.workflows.outcome import Outcome, nothing_usable, write_problems, write_run_record

RESULTS = (
    "assessment.csv",
    "suspects.csv",
    "evaluation.json",
    "problems.csv",
    "run.json",
    "report.html",
    "report-to-share.html",
)


@dataclasses.dataclass
class _Findings:
    rows: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    words: list[pl.DataFrame] = dataclasses.field(default_factory=list)
    coded_words: list[pl.DataFrame] = dataclasses.field(default_factory=list)
    listening: dict[str, list[Listening]] = dataclasses.field(default_factory=dict)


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
        found = _examine(heard, Features(out / "features", table, pauses), faulty, model, settings)

        rows = pl.DataFrame(found.rows, assessment.SCHEMA)
        for recording, reason in zip(heard, rows["no_estimate"], strict=True):
            if reason:
                cause = f"no estimate for '{recording.name}': {reason}"
                problems.append(Problem(str(recording.source), None, cause))
        known = rows.drop_nulls(ESTIMATES).filter(~pl.col("seen_in_training").fill_null(False))
        evaluation = _evaluation(known, found.coded_words)
        write_csv(out / "assessment.csv", rows.with_columns(pl.col(pl.Float64).round(3)))
        write_csv(out / "suspects.csv", pl.concat(found.words))
        write_atomically(out / "evaluation.json", json.dumps(evaluation, indent=1))
        write_problems(out, problems)
        inputs = {path: file_digest(path) for path in (*corpus.sources, folder / DESCRIPTION)}
        record = write_run_record(settings, inputs | done.media_digests)
        write_assessment(out, heard, rows, found.listening, model, evaluation, problems, record)
        headline = _headline(rows, len(corpus.recordings))
        if settings.recalibrate:
            headline += _recalibrate(model, known, settings)
    return Outcome(headline, problems)


def _examine(
    recordings: Sequence[Recording],
    features: Features,
    faulty_files: set[str],
    model: SeverityModel,
    settings: AssessSettings,
) -> _Findings:
    spoken = [u for each in recordings for u in each.utterances if u.is_participant]
    transcripts = {each.id: expected_words(each) for each in spoken if each.text}
    aligner = None
    if transcripts and (settings.transcript or any(each.errors for each in spoken)):
        aligner = Aligner(model.recognizer, {w for words in transcripts.values() for w in words})
    assessor, found = assessment.Assessor(model), _Findings()
    utterances = features.table.partition_by("recording", as_dict=True)
    for recording in recordings:
        speech = read_speech(features, utterances.get((recording.name,), features.table.clear()))
        is_whole = str((recording.media or recording.source).absolute()) not in faulty_files
        found.rows.append(assessor(recording, speech, is_whole))
        aligned = recognized = suspects.scored(suspects.word_evidence(speech, transcripts, None))
        if aligner:
            aligned = suspects.scored(suspects.word_evidence(speech, transcripts, aligner))
        found.coded_words.append(labelled_words(recording.utterances, aligned, recognized))
        words = aligned if settings.transcript else recognized
        person, name = pl.lit(recording.person).alias("person"), pl.lit(recording.name)
        found.words.append(words.select("id", person, pl.exclude("id"), recording=name))
        if len(found.listening) < MAX_DETAILED:
            found.listening[recording.name] = listening(recording, speech, words, model)
    return found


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
    estimate = "{recording}: estimated AQ {predicted_aq:.0f} ({band}), "
    estimate += "90% interval {aq_low:.0f} to {aq_high:.0f}."
    return (estimate + " Caution: {caution}." * bool(row["caution"])).format(**row)
