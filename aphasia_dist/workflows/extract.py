"""`aphasia extract`: a corpus in, shards of weak and strong posteriorgrams out."""

from typing import Any

import polars as pl

from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.digests import file_digest
from aphasia_dist.files import atomic_path
from aphasia_dist.posteriors.extraction_job import ExtractionJob
from aphasia_dist.posteriors.index import INDEX, SUMMARY, Features, index_table
from aphasia_dist.posteriors.recognizer import GRAPH, Recognizer, prepare_recognizer
from aphasia_dist.posteriors.samples import SHARD_FORMAT
from aphasia_dist.posteriors.shards import Receipt, ShardStore
from aphasia_dist.reports.mismatch import mismatch_view
from aphasia_dist.reports.overview import overview
from aphasia_dist.reports.page import write_report
from aphasia_dist.runtime.lease import lease
from aphasia_dist.settings.extract import ExtractSettings
from aphasia_dist.workflows.extract_overlap import people_seen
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
