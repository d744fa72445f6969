"""`aphasia transcribe`: recordings in; a table of words and CHAT transcripts out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from aphasia_dist.acoustic.checkpoint import find_checkpoint
from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.asr.chat_output import chat_text, file_stems, speaker_codes
from aphasia_dist.asr.transcription_job import TranscriptionJob
from aphasia_dist.corpus.overwriting import refuse_out_in_corpus, refuse_to_overwrite
from aphasia_dist.corpus.own_files import write_own
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.records import CHAT_SUFFIX, Recording
from aphasia_dist.corpus.voices import in_one_language, of_tiers
from aphasia_dist.diarization.dialogue import Dialogue, with_voices
from aphasia_dist.diarization.job import Separation
from aphasia_dist.digests import file_digest
from aphasia_dist.problems import Problem
from aphasia_dist.reports.overview import causes
from aphasia_dist.reports.page import write_report
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.reports.transcription import transcription_view, voices_context
from aphasia_dist.runtime.lease import lease
from aphasia_dist.settings.asr import TranscribeSettings
from aphasia_dist.workflows.outcome import Outcome, nothing_usable, write_problems, write_run_record
from aphasia_dist.workflows.transcription import Transcription, run_transcription
from aphasia_dist.workflows.voices import (
    VOICE_RESULTS,
    separate_voices,
    voices_headline,
    write_voices,
)

TRANSCRIPTS = "transcripts.csv"
RESULTS = (TRANSCRIPTS, *VOICE_RESULTS, "problems.csv", "run.json", "report.html")
SCHEMA = pl.Schema(
    dict.fromkeys(["id", "model", "recording"], pl.String())
    | {"start": pl.Float64(), "end": pl.Float64()}
    | dict.fromkeys(["text", "speaker", "person"], pl.String())
    | {"seen_in_training": pl.Boolean()}
)


def transcribe(settings: TranscribeSettings) -> Outcome:
    out = settings.out
    refuse_out_in_corpus(out, settings.corpus)
    with lease(out):
        corpus = read_corpus(settings, takes_bare=True)
        paths = {
            name: Path(stem + CHAT_SUFFIX) for name, stem in file_stems(corpus.recordings).items()
        }
        refuse_to_overwrite(out, [*RESULTS, *map(str, paths.values())], corpus.sources)
        problems, checkpoint = list(corpus.problems), find_checkpoint(settings.model)
        recordings, language = in_one_language(corpus.recordings, settings.language, problems)
        language = language or checkpoint.config.get("tuned_language")
        job = TranscriptionJob(checkpoint, language, settings)
        chosen = of_tiers(recordings, settings.tier)
        separations = separate_voices(chosen, settings, problems)
        chosen = [with_voices(each, separations.get(each.name)) for each in chosen]
        done = run_transcription(job, chosen, out / ".heard", problems)
        if not done.recordings:
            raise nothing_usable(out, "no recording could be transcribed", problems)

        problems += [
            Problem(str(each.source), None, f"no words were heard in '{each.name}'")
            for each in done.recordings
            if not any(line.text for line in done.lines_of(each))
        ]
        # `--tier` changes who counts as the participant, but not whose AQ it is.
        original = {each.name: each for each in recordings if not each.is_bare}
        dialogues = _dialogues(done, separations, settings, problems)
        original |= {
            each.name: dialogues[each.name].with_roles(each)
            for each in done.recordings
            if each.name in dialogues
        }
        heard = [original.get(each.name, each) for each in done.recordings]
        texts = {
            paths[each.name]: chat_text(
                each, paths[each.name].stem, done.lines_of(each), settings.model, language
            )
            for each in heard
        }
        write_own(out, texts, problems)
        table = _table(heard, done, settings.model, Tuning.of(checkpoint))
        write_csv(out / TRANSCRIPTS, table)
        write_voices(out, dialogues)
        write_problems(out, problems)
        digests = {path: file_digest(path) for path in corpus.sources} | done.media_digests
        view = transcription_view(table)
        record = write_run_record(settings, digests | {checkpoint.folder: checkpoint.digest})
        shown = {"record": record, "view": view, "causes": causes(problems)}
        write_report(out, "transcribe.html", **shown, **voices_context(heard, dialogues))
    headline = (
        f"Recordings: {len(heard):,}. Utterances: {table.height:,}. Words: {view.words:,}. "
        f"Transcripts: {out / TRANSCRIPTS}"
    )
    if view.seen_people:
        headline += (
            f"\nThe model was tuned on {view.seen_people:,} of these people: do not score them."
        )
    return Outcome(headline + voices_headline(dialogues), problems)


def _dialogues(
    done: Transcription,
    separations: Mapping[str, Separation],
    settings: TranscribeSettings,
    problems: list[Problem],
) -> dict[str, Dialogue]:
    dialogues, texts = {}, {id: line.text for id, line in done.lines.items()}
    for each in done.recordings:
        if (separation := separations.get(each.name)) and separation.voices:
            dialogue = Dialogue.of(each.name, separation, texts, settings.participant_in(each.name))
            dialogues[each.name] = dialogue
            if not dialogue.choice:
                problems.append(Problem(str(each.source), None, f"{dialogue.doubt}; all is INV"))
    return dialogues


def _table(
    recordings: Sequence[Recording], done: Transcription, model: str, tuning: Tuning | None
) -> pl.DataFrame:
    rows = []
    for each in recordings:
        codes, seen = speaker_codes(each), tuning and tuning.has_seen(each.person, each.name)
        for id, start, end, text, _ in done.lines_of(each):
            times = round(start, 3), round(end, 3)
            rows.append((id, model, each.name, *times, text, codes[id], each.person, seen))
    return pl.DataFrame(rows, SCHEMA, orient="row")
