"""`aphasia extract`: a corpus in, shards of weak and strong posteriorgrams out."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import polars as pl

from aphasia_dist.acoustic.tuning import UNCHECKED, Tuning
from aphasia_dist.acoustic.units import read_units
from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.records import Recording
from aphasia_dist.digests import file_digest
from aphasia_dist.files import atomic_path
from aphasia_dist.posteriors.extraction_job import ExtractionJob
from aphasia_dist.posteriors.index import INDEX, SUMMARY, Features, index_table
from aphasia_dist.posteriors.language_model import training_sentences
from aphasia_dist.posteriors.overlap import recordings_in_text
from aphasia_dist.posteriors.recognizer import GRAPH, Recognizer, prepare_recognizer
from aphasia_dist.posteriors.samples import SHARD_FORMAT
from aphasia_dist.posteriors.shards import Receipt, ShardStore
from aphasia_dist.problems import Problem
from aphasia_dist.pronouncing.text import sentence_words
from aphasia_dist.reports.mismatch import mismatch_view
from aphasia_dist.reports.overview import overview
from aphasia_dist.reports.page import write_report
from aphasia_dist.runtime.lease import lease
from aphasia_dist.settings.extract import ExtractSettings
from aphasia_dist.workflows.extraction import in_language, run_extraction
from aphasia_dist.workflows.outcome import Outcome, nothing_usable, write_problems, write_run_record

RESULTS = (INDEX, SUMMARY, GRAPH, "problems.csv", "run.json", "report.html")


def extract(settings: ExtractSettings) -> Outcome:
    with lease(settings.out):
        corpus = read_corpus(settings)
        inputs = [*corpus.sources, *filter(None, (settings.lm_text, settings.lexicon))]
        refuse_to_overwrite(settings.out, RESULTS, inputs)
        if not corpus.recordings:
            raise nothing_usable(settings.out, "the corpus has no recordings", corpus.problems)
        recognizer, store = prepare_recognizer(settings), ShardStore(settings.out)
        problems = list(corpus.problems)
        recordings = in_language(corpus.recordings, recognizer, problems)
        overlapping = people_seen(settings, recognizer, recordings, problems)
        done = run_extraction(ExtractionJob(recognizer, settings, store), recordings)
        problems += done.problems
        if not done.receipts:
            raise nothing_usable(settings.out, "no utterance could be extracted", problems)

        table = index_table(recordings, done.receipts, overlapping)
        features = Features(settings.out, table, _summary(table, recognizer, done.receipts))
        with atomic_path(settings.out / GRAPH) as partial:
            recognizer.language.save(partial)
        write_problems(settings.out, problems)
        features.write()
        store.keep_only(done.receipts)
        digests = {path: file_digest(path) for path in inputs} | done.media_digests
        write_report(
            settings.out,
            "extract.html",
            record=write_run_record(settings, digests),
            overview=overview(corpus.recordings, problems),
            summary=features.summary,
            mismatch=mismatch_view(features),
        )
    headline = (
        f"Utterances: {table.height:,} ({done.reused_utterances:,} reused). "
        f"Audio: {features.summary['audio_seconds'] / 60:,.1f} min. "
        f"Shards: {len(done.receipts):,} in {settings.out / 'shards'}."
    )
    return Outcome(headline, problems)


def people_seen(
    settings: ExtractSettings,
    recognizer: Recognizer,
    recordings: Sequence[Recording],
    problems: list[Problem],
) -> set[str]:
    """Those from whom the language model or the network has learned."""
    in_text = _check_language_model(settings, recognizer, recordings, problems)
    return in_text | _check_tuning(recognizer, recordings, problems)


def _check_language_model(
    settings: ExtractSettings,
    recognizer: Recognizer,
    recordings: Sequence[Recording],
    problems: list[Problem],
) -> set[str]:
    """The people whose sentences are in `--lm-text`."""
    if not settings.lm_text:
        return set()
    if count := recognizer.language.unwritable_words:
        cause = f"{count} words have no spelling in the recognizer's units, and were left out"
        problems.append(Problem(str(settings.lm_text), None, cause))
    own = recognizer.checkpoint.has_phones and read_units(recognizer.checkpoint).pronouncer
    tokens = own.tokens if own else sentence_words
    found = recordings_in_text(recordings, training_sentences(settings.lm_text, tokens), tokens)
    for each in found:
        cause = f"sentences of '{each.name}' are in --lm-text, so its mismatch is too low to score"
        problems.append(Problem(str(each.source), None, cause))
    return {each.person for each in found}


def _check_tuning(
    recognizer: Recognizer, recordings: Sequence[Recording], problems: list[Problem]
) -> set[str]:
    """The people on whom the network was fine-tuned."""
    if not (tuning := Tuning.of(recognizer.checkpoint)):
        return set()
    seen = [tuning.has_seen(each.person, each.name) for each in recordings]
    if None in seen:
        problems.append(Problem(recognizer.checkpoint.name, None, UNCHECKED))
    found = list(compress(recordings, seen))
    for each in found:
        cause = f"the recognizer was tuned on '{each.person}', whose mismatch is too low to score"
        problems.append(Problem(str(each.source), None, cause))
    return {each.person for each in found}


def _summary(
    table: pl.DataFrame, recognizer: Recognizer, receipts: list[Receipt]
) -> dict[str, Any]:
    return {
        "format": SHARD_FORMAT,
        "utterances": table.height,
        "audio_seconds": round(float((table["end"] - table["start"]).sum()), 3),
        "people": table["person"].n_unique(),
        "recordings": table["recording"].n_unique(),
        "mismatch": table["mismatch"].mean(),
        "frame_seconds": receipts[0].frame_seconds,
        "precisions": sorted({receipt.precision for receipt in receipts}),
        "recognizer": recognizer.description() | {"network": recognizer.checkpoint.name},
        "pause_units": list(recognizer.language.pause_units),
        "units": list(recognizer.language.units),
    }
