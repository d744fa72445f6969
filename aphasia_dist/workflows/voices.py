"""The voices of bare recordings, for `assess` and `transcribe`: found once, and written out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from aphasia_dist.corpus.clips import participant_clips
from aphasia_dist.corpus.records import Recording
from aphasia_dist.diarization.dialogue import Dialogue
from aphasia_dist.diarization.job import Separation, SeparationJob
from aphasia_dist.problems import Problem, UserError, nearest
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.settings.asr import TranscribeSettings
from aphasia_dist.settings.severity import AssessSettings
from aphasia_dist.workflows.media_work import MediaPlan, find_once, keyed_by

VOICES, TURNS = VOICE_RESULTS = "voices.csv", "turns.csv"
_VOICE = {"recording": pl.String(), "voice": pl.Int64(), "speaker": pl.String()}
TURNS_SCHEMA = pl.Schema(
    {"id": pl.String()} | _VOICE | {"start": pl.Float64(), "end": pl.Float64()}
)
VOICES_SCHEMA = pl.Schema(
    _VOICE
    | {"speech_seconds": pl.Float64(), "pause_seconds": pl.Float64(), "words": pl.Int64()}
    | {"reason": pl.String(), "doubt": pl.String()}
)


def separate_voices(
    recordings: Sequence[Recording],
    settings: AssessSettings | TranscribeSettings,
    problems: list[Problem],
) -> dict[str, Separation]:
    """By bare recording. One that cannot be read has none, and the recognizer's run says why."""
    bare = {each.name: each for each in recordings if each.is_bare}
    if settings.participant and not bare:
        raise UserError("--participant is for recordings that have no transcript; there are none")
    for name in sorted(settings.participants.keys() - {"", *bare}):
        raise UserError(f"--participant: '{name}' is no recording; is it '{nearest(name, bare)}'?")
    if settings.voices == 1 or not bare:
        return {}
    job = SeparationJob.of(settings)
    folder, clips = settings.out / ".voices", participant_clips(bare.values(), [])
    plan = MediaPlan.of(clips, keyed_by(job.identity), folder, [])
    found = find_once(job, plan, folder, settings, [], problems)
    return {plan.works[key].clips[0].id: Separation.from_json(each) for key, each in found.items()}


def write_voices(out: Path, dialogues: Mapping[str, Dialogue]) -> None:
    voices, turns = [], []
    for name, each in dialogues.items():
        for voice in each.voices:
            is_chosen = each.choice and each.choice.voice == voice.number
            voices.append(
                {"recording": name, "voice": voice.number, "speaker": each.code(voice.number)}
                | {"speech_seconds": voice.speech_seconds, "pause_seconds": voice.pause_seconds}
                | {"words": voice.words, "doubt": each.doubt}
                | {"reason": each.choice.reason if each.choice and is_chosen else None}
            )
        for id, span in each.spans.items():
            turns.append((id, name, span.voice, each.code(span.voice), span.start, span.end))
    table = pl.DataFrame(voices, VOICES_SCHEMA)
    write_csv(out / VOICES, table.with_columns(pl.col(pl.Float64).round(2)))
    write_csv(out / TURNS, pl.DataFrame(turns, TURNS_SCHEMA, orient="row"))


def voices_headline(dialogues: Mapping[str, Dialogue]) -> str:
    """A line to follow the command's own, if there is anything to say."""
    shared = [each for each in dialogues.values() if len(each.voices) > 1]
    if not shared:
        return ""
    if len(dialogues) == 1 and (choice := shared[0].choice):
        line = f"\n{len(shared[0].voices)} voices. The participant is voice {choice.voice}"
        check = " That is doubtful: listen in the report." * bool(shared[0].doubt)
        return f"{line} ({choice.reason}); --participant changes that.{check}"
    doubtful = sum(bool(each.doubt) for each in shared)
    return f"\nWith several voices: {len(shared):,}. Doubtful: {doubtful:,}. See {VOICES}."
