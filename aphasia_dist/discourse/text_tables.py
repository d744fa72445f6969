"""A table of transcripts that needs no audio, such as the `transcripts.csv` of `transcribe`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aphasia_dist.corpus import table
from aphasia_dist.corpus.chat_headers import PARTICIPANT_CODES
from aphasia_dist.corpus.details import DetailReader
from aphasia_dist.corpus.media_files import media_stem
from aphasia_dist.corpus.people import person_and_visit
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.sheets import Columns, Row, Sheet, read_sheets
from aphasia_dist.corpus.spellings import usual_spellings
from aphasia_dist.corpus.times import mark_of
from aphasia_dist.corpus.values import folded, id_key
from aphasia_dist.problems import Problem

COLUMNS: Columns = {
    **table.COLUMNS,
    **dict.fromkeys(["recording", "person", "seen_in_training"], ()),
    "model": ("recognizer",),
}
REQUIRED = (["recording", "audio"], ["text"])
EXAMINER = "INV"


def read_text_table(path: Path, problems: list[Problem]) -> list[Recording] | None:
    """A recording for each name and model, or None if this is a corpus's own table."""
    found: list[Problem] = []
    sheets = read_sheets(path, COLUMNS, REQUIRED, found)
    if all({"audio", "speaker"} <= s.titles.keys() and "model" not in s.titles for s in sheets):
        return None
    problems += found
    return [recording for sheet in sheets for recording in _recordings(sheet, problems)]


def _recordings(sheet: Sheet, problems: list[Problem]) -> Iterator[Recording]:
    groups: dict[tuple[str, str], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    has_models = any(row["model"] for row in sheet.rows)
    keys = {"recording": folded, "model": id_key, "speaker": folded}
    usual = {c: usual_spellings((_label(row, c) for row in sheet.rows), keys[c]) for c in keys}
    for row in sheet.rows:
        name, model, speaker = (usual[c].get(_label(row, c), "") for c in usual)
        if not name or (has_models and not model):
            cause = f"no {'model' if name else 'recording'}; the row is left out"
            problems.append(sheet.problem(row.line, cause))
        else:
            groups[name, model][speaker].append(row)
    reader = DetailReader(sheet, problems)
    mark = mark_of(sheet)
    for (name, model), speakers in groups.items():
        first = next(iter(speakers.values()))[0]
        if first["seen_in_training"].lower() in ("true", "1"):
            cause = (
                f"the model was tuned on the person of '{name}', so it hears them unusually well"
            )
            problems.append(sheet.problem(first.line, cause))
        parts = {}
        for speaker, rows in speakers.items():
            unnamed = table.TableRecording(reader, mark, Path(name), speaker, False, rows)
            if part := unnamed.named(name, problems):
                parts[speaker] = part
        if parts:
            participant = _participant(Counter({s: len(speakers[s]) for s in parts}))
            named = speakers[participant][0]["person"] if participant else ""
            yield replace(_joined(parts, participant, named), recognizer=model or None)


def _label(row: Row, column: str) -> str:
    defaults = {"recording": media_stem(row["audio"]), "speaker": PARTICIPANT_CODES[0]}
    return row[column] or defaults.get(column, "")


def _joined(parts: Mapping[str, Recording], participant: str | None, named: str) -> Recording:
    """All the speakers of a recording, in the order in which they speak."""
    spoken = [
        replace(each, is_participant=speaker == participant)
        for speaker, part in parts.items()
        for each in part.utterances
    ]
    is_timed = all(each.start is not None for each in spoken)
    spoken.sort(key=lambda each: (each.start if is_timed else 0, each.line))
    recording = parts.get(participant or "") or next(iter(parts.values()))
    person, visit = person_and_visit(recording.name)
    named = next((n for n in (named, participant) if n and n.upper() not in PARTICIPANT_CODES), "")
    if named not in ("", person):
        person, visit = named, None
    return replace(recording, person=person, visit=recording.visit or visit, utterances=(*spoken,))


def _participant(turns: Counter[str]) -> str | None:
    speakers: Sequence[str] = [code for code, _ in turns.most_common() if code.upper() != EXAMINER]
    coded = [code for code in speakers if code.upper() in PARTICIPANT_CODES]
    return next(iter(coded or speakers), None)
