"""From extracted recordings to all that `aphasia assess` says of each."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from aphasia_dist.corpus.records import Recording
from aphasia_dist.diarization.dialogue import Dialogue
from aphasia_dist.diarization.job import Separation
from aphasia_dist.posteriors.index import Features
from aphasia_dist.reports.assessment import Listening, listening
from aphasia_dist.reports.voices import MAX_DETAILED, VoicesView, samples_of, voices_view
from aphasia_dist.settings.severity import AssessSettings
from aphasia_dist.severity import assessment, suspects
from aphasia_dist.severity.alignment import Aligner
from aphasia_dist.severity.coded_errors import expected_words, labelled_words
from aphasia_dist.severity.model import SeverityModel
from aphasia_dist.severity.participant_speech import participant_speech
from aphasia_dist.severity.speech import read_speech


@dataclasses.dataclass
class Findings:
    rows: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    words: list[pl.DataFrame] = dataclasses.field(default_factory=list)
    coded_words: list[pl.DataFrame] = dataclasses.field(default_factory=list)
    listening: dict[str, list[Listening]] = dataclasses.field(default_factory=dict)
    dialogues: dict[str, Dialogue] = dataclasses.field(default_factory=dict)
    voices: dict[str, VoicesView] = dataclasses.field(default_factory=dict)


def examine(
    recordings: Sequence[Recording],
    features: Features,
    separations: Mapping[str, Separation],
    faulty_files: set[str],
    model: SeverityModel,
    settings: AssessSettings,
) -> Findings:
    spoken = [u for each in recordings for u in each.utterances if u.is_participant]
    transcripts = {each.id: expected_words(each) for each in spoken if each.text}
    aligner = None
    if transcripts and (settings.transcript or any(each.errors for each in spoken)):
        aligner = Aligner(model.recognizer, {w for words in transcripts.values() for w in words})
    assessor, found = assessment.Assessor(model), Findings()
    utterances = features.table.partition_by("recording", as_dict=True)
    for recording in recordings:
        name, named = recording.name, settings.participant_in(recording.name)
        speech = read_speech(features, utterances.get((name,), features.table.clear()))
        speech, dialogue = participant_speech(name, speech, separations.get(name), named)
        is_whole = str((recording.media or recording.source).absolute()) not in faulty_files
        found.rows.append(assessor(recording, speech, is_whole, dialogue=dialogue))
        aligned = recognized = suspects.scored(suspects.word_evidence(speech, transcripts, None))
        if aligner:
            aligned = suspects.scored(suspects.word_evidence(speech, transcripts, aligner))
        found.coded_words.append(labelled_words(recording.utterances, aligned, recognized))
        words = aligned if settings.transcript else recognized
        person = pl.lit(recording.person).alias("person")
        found.words.append(words.select("id", person, pl.exclude("id"), recording=pl.lit(name)))
        samples = None
        if len(found.listening) < MAX_DETAILED:
            samples = samples_of(recording)
            found.listening[name] = listening(samples, speech, words, model)
        if dialogue:
            found.dialogues[name] = dialogue
            found.voices[name] = voices_view(name, dialogue, samples)
    return found
