"""Bringing a folder of shards up to date with a set of recordings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aphasia_dist.corpus.bare import with_spans
from aphasia_dist.corpus.clips import Remark, participant_clips
from aphasia_dist.corpus.languages import is_in_language
from aphasia_dist.corpus.records import Recording
from aphasia_dist.posteriors.extraction_job import ExtractionJob
from aphasia_dist.posteriors.recognizer import Recognizer
from aphasia_dist.posteriors.shards import Receipt
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.fan_out import Failure, fan_out
from aphasia_dist.workflows.media_work import MediaPlan


@dataclass(frozen=True)
class Extraction:
    recordings: list[Recording]  # bare ones now have utterances
    receipts: list[Receipt]  # those with a shard
    problems: list[Problem]
    media_digests: dict[Path, str]
    reused_utterances: int


def in_language(
    recordings: Sequence[Recording], recognizer: Recognizer, problems: list[Problem]
) -> list[Recording]:
    """Leave out speech in another language than the graph's, which would look severely impaired."""
    expected, kept = recognizer.language.code, []
    for each in recordings:
        if not is_in_language(each, expected):
            cause = (
                f"the language is '{each.languages[0]}', the recognizer's '{expected}'; left out"
            )
            problems.append(Problem(str(each.source), None, cause))
        else:
            kept.append(each)
    return kept


def run_extraction(job: ExtractionJob, recordings: Sequence[Recording]) -> Extraction:
    """Extract what the job's store lacks. No shard is deleted."""
    problems: list[Problem] = []
    clips = participant_clips(recordings, problems)
    plan = MediaPlan.of(clips, job.media_key, job.store.receipts, problems)
    works = plan.works
    receipts = job.store.reusable(works)
    reused = sum(len(receipt.entries) for receipt in receipts)
    remarks = {key: listed for receipt in receipts for key, listed in receipt.remarks.items()}
    for result in fan_out(job, [w for key, w in works.items() if key not in remarks], job.settings):
        if isinstance(result, Failure):
            cause = f"extraction failed on this file ({result.cause}); recording left out"
            remarks[result.item.key] = [Remark(None, cause)]
        else:
            receipts.append(result)
            remarks |= result.remarks

    problems += plan.located(remarks, recordings)
    receipts = [each for each in receipts if each.entries]
    found = _with_found_speech(recordings, receipts)
    return Extraction(found, receipts, problems, plan.digests, reused)


def _with_found_speech(recordings: Sequence[Recording], receipts: list[Receipt]) -> list[Recording]:
    spans = defaultdict(list)
    for entry in (entry for receipt in receipts for entry in receipt.entries):
        spans[entry.id.rpartition("-")[0]].append((entry.id, entry.start, entry.end))
    return [with_spans(each, spans[each.name]) if each.is_bare else each for each in recordings]
