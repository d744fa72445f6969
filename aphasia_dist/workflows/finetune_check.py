"""Whether a fine-tuning helped: word error on people whom it was not trained on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from aphasia_dist.acoustic.checkpoint import Checkpoint
from aphasia_dist.asr.transcription_job import TranscriptionJob
from aphasia_dist.corpus.records import Recording
from aphasia_dist.metrics.alignment import errors_and_words
from aphasia_dist.metrics.references import Reference, heard_words
from aphasia_dist.problems import Problem
from aphasia_dist.settings.asr import FinetuneSettings
from aphasia_dist.settings.extract import NetworkSettings
from aphasia_dist.workflows.training_speech import sampled
from aphasia_dist.workflows.transcription import run_transcription

MAX_UTTERANCES = 100


def word_errors(
    checkpoints: Mapping[str, Checkpoint],
    validation: Sequence[Recording],
    language: str | None,
    settings: FinetuneSettings,
) -> dict[str, float]:
    """Each checkpoint's pooled rate, on a sample of the utterances."""
    sample, rates = sampled(validation, MAX_UTTERANCES), {}
    for name, checkpoint in checkpoints.items():
        folder = settings.out / ".heard" / name
        rows = list(utterance_errors(checkpoint, sample, language, settings, folder, []))
        rates[name] = sum(row[1] for row in rows) / max(sum(row[2] for row in rows), 1)
    return rates


def utterance_errors(
    checkpoint: Checkpoint,
    recordings: Sequence[Recording],
    language: str | None,
    settings: FinetuneSettings,
    folder: Path,
    problems: list[Problem],
) -> Iterator[tuple[str, int, int]]:
    """The person, the errors and the words of each utterance that could be heard."""
    where = NetworkSettings(device=settings.device, runner=settings.runner)
    job = TranscriptionJob(checkpoint, language, where)
    lines = run_transcription(job, recordings, folder, problems).lines
    for each in recordings:
        for u in (u for u in each.utterances if u.id in lines):
            said = Reference.of(settings.taught(u.text, u.target), (), each.languages).words
            yield (
                each.person,
                *errors_and_words(said, heard_words(lines[u.id].text, each.languages)),
            )
