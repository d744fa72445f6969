"""One recording through a loaded model, by the same workers and steps as the commands."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from aphasia_dist.acoustic.checkpoint import find_checkpoint
from aphasia_dist.asr.transcription_job import TranscriptionJob
from aphasia_dist.corpus.bare import PARTICIPANT, bare_recording, with_spans
from aphasia_dist.corpus.clips import MediaWork, Remark, participant_clips
from aphasia_dist.corpus.records import Recording
from aphasia_dist.diarization.dialogue import Dialogue, with_voices
from aphasia_dist.diarization.job import Separation, SeparationJob
from aphasia_dist.diarization.worker import SeparationWorker
from aphasia_dist.posteriors.extraction_worker import ExtractionWorker
from aphasia_dist.posteriors.index import Features, index_table
from aphasia_dist.posteriors.recognizer import Recognizer, prepare_recognizer
from aphasia_dist.posteriors.shards import ShardStore
from aphasia_dist.runtime.registry.contents import Kind
from aphasia_dist.settings.extract import ComputeSettings, RecognizerSettings
from aphasia_dist.settings.voices import VoiceSettings
from aphasia_dist.severity import suspects
from aphasia_dist.severity.assessment import Assessor
from aphasia_dist.severity.model import SeverityModel
from aphasia_dist.severity.participant_speech import participant_speech
from aphasia_dist.severity.speech import Speech, read_speech

NAME = "recording"

#: A row of the model's signature, or None if nothing could be read; and what was wrong.
Heard = tuple[dict[str, Any] | None, Sequence[Remark]]
#: Takes a media file, in a folder where it may leave others.
Listener = Callable[[Path], Heard]


@dataclass(frozen=True, kw_only=True)
class ServingSettings(VoiceSettings, ComputeSettings):
    """What a served model's `model_config` may hold."""


class _Extractor:
    def __init__(self, recognizer: Recognizer, settings: ComputeSettings, cores: int) -> None:
        self.worker = ExtractionWorker(recognizer, settings, ShardStore(Path()), cores)
        self.pause_units = recognizer.language.pause_units

    def __call__(
        self, media: Path, separation: Separation | None = None
    ) -> tuple[Recording, Speech, Sequence[Remark]]:
        worker = copy.copy(self.worker)  # the same network, and a store for this request alone
        worker.store = ShardStore(media.parent)
        receipt = worker([_work(media, separation)])
        spans = [(each.id, each.start, each.end) for each in receipt.entries]
        recording = with_spans(bare_recording(media, NAME), spans)
        table = index_table([recording], [receipt], ())
        features = Features(media.parent, table, {"pause_units": self.pause_units})
        return recording, read_speech(features, table), receipt.remarks[NAME]


def _severity(folder: Path, settings: ServingSettings, cores: int) -> Listener:
    model = SeverityModel.load(folder)
    extract, assess = _Extractor(model.recognizer, settings, cores), Assessor(model)
    separate = _separator(settings, cores)

    def listen(media: Path) -> Heard:
        separation = separate(media)
        recording, speech, remarks = extract(media, separation)
        if remarks and not speech.stretches:
            return None, remarks
        speech, dialogue = participant_speech(NAME, speech, separation, settings.participant_in(""))
        row = assess(recording, speech, not remarks, is_named=False, dialogue=dialogue)
        row = {name: round(v, 3) if isinstance(v, float) else v for name, v in row.items()}
        words = suspects.scored(suspects.word_evidence(speech, {}, None))
        return row | {"suspects": words.to_dicts()}, remarks

    return listen


def _phone_recognizer(folder: Path, settings: ServingSettings, cores: int) -> Listener:
    recognizer = prepare_recognizer(RecognizerSettings(recognizer=str(folder)))
    extract = _Extractor(recognizer, settings, cores)

    def listen(media: Path) -> Heard:
        _, speech, remarks = extract(media)
        if remarks and not speech.stretches:
            return None, remarks
        utterances = [
            {"start": each.start, "end": each.end}
            | {"mismatch": each.grams.mismatch(speech.pause_units)}
            | {"text": " ".join(word.word for word in each.grams.words)}
            for each in speech.stretches
        ]
        mismatch = pl.Series([each["mismatch"] for each in utterances], dtype=pl.Float64).mean()
        return _with_text(utterances) | {"mismatch": mismatch}, remarks

    return listen


def _transcriber(folder: Path, settings: ServingSettings, cores: int) -> Listener:
    checkpoint = find_checkpoint(str(folder), may_import=False)
    job = TranscriptionJob(checkpoint, checkpoint.config.get("tuned_language"), settings)
    worker, separate = job.start(cores), _separator(settings, cores)

    def listen(media: Path) -> Heard:
        separation = separate(media)
        found = worker([_work(media, separation)])[NAME]
        row, codes = dict[str, Any](), {}
        if separation and separation.voices:
            texts = {line.id: line.text for line in found.value}
            dialogue = Dialogue.of(NAME, separation, texts, settings.participant_in(""))
            codes = {id: dialogue.code(span.voice) for id, span in dialogue.spans.items()}
            row = {"voices": separation.voices, "caution": dialogue.doubt}
            row["participant_voice"] = dialogue.choice and dialogue.choice.voice
        utterances = [
            {"start": round(line.start, 3), "end": round(line.end, 3), "text": line.text}
            | {"speaker": codes.get(line.id, PARTICIPANT)}
            for line in found.value
            if line.text
        ]
        if found.remarks and not utterances:
            return None, found.remarks
        return row | _with_text(utterances), found.remarks

    return listen


LISTENERS: dict[Kind, Callable[[Path, ServingSettings, int], Listener]] = {
    "severity": _severity,
    "phone-recognizer": _phone_recognizer,
    "transcriber": _transcriber,
}


def _separator(settings: VoiceSettings, cores: int) -> Callable[[Path], Separation | None]:
    if settings.voices == 1:
        return lambda _: None
    return SeparationWorker(SeparationJob.of(settings), cores).of_media


def _work(media: Path, separation: Separation | None) -> MediaWork:
    (clips,) = participant_clips(
        [with_voices(bare_recording(media, NAME), separation)], []
    ).values()
    return MediaWork(NAME, media, clips)


def _with_text(utterances: Sequence[dict[str, Any]]) -> dict[str, Any]:
    text = " ".join(each["text"] for each in utterances if each["text"])
    return {"text": text, "utterances": utterances}
