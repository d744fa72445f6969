"""A corpus table: one row an utterance, and one recording for each audio file and speaker."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from aphasia_dist.corpus.details import DETAIL_COLUMNS, DetailReader, agreed_details
from aphasia_dist.corpus.media_files import media_stem, written_path
from aphasia_dist.corpus.names import names_by_folder, utterance_id
from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.corpus.sheets import Columns, Row, read_sheets
from aphasia_dist.corpus.spellings import usual_spellings
from aphasia_dist.corpus.tasks import task_name
from aphasia_dist.corpus.times import TIME_COLUMNS, is_timed, mark_of, span_of
from aphasia_dist.corpus.values import BadValue, folded
from aphasia_dist.corpus.words import UNINTELLIGIBLE, plain_words
from aphasia_dist.problems import Problem

COLUMNS: Columns = {
    "audio": ("audio file", "audio path", "media", "file", "path", "filename", "audio filepath"),
    "text": ("transcript", "transcription"),
    "speaker": ("speaker id", "person", "participant", "participant id"),
    "id": ("utterance id",),
    **TIME_COLUMNS,
    "task": (),
    **DETAIL_COLUMNS,
}
REQUIRED = (["audio"], ["text"], ["speaker"])


@dataclass(frozen=True)
class TableRecording:
    """The rows of a recording that has no name yet: that depends on the whole corpus."""

    reader: DetailReader
    decimal_mark: str | None
    audio: Path
    speaker: str
    shares_audio: bool
    rows: list[Row]

    def possible_names(self) -> list[str]:
        stem = media_stem(self.audio.name) + (f"_{self.speaker}" if self.shares_audio else "")
        return names_by_folder(self.reader.sheet.path.parent / self.audio.parent, stem)

    def named(self, name: str, problems: list[Problem]) -> Recording | None:
        """The recording, without its media, or None if none of its rows can be used."""
        utterances: dict[str, Utterance] = {}
        has_times = any(map(is_timed, self.rows))
        for position, row in enumerate(self.rows, start=1):
            id = row["id"] or utterance_id(name, position)
            try:
                if id in utterances:
                    raise BadValue(f"the id repeats that of line {utterances[id].line}")
                utterances[id] = self._utterance(row, id, has_times)
            except BadValue as error:
                problems.append(
                    self.reader.sheet.problem(row.line, f"{error}; the row is left out")
                )
        if not utterances:
            return None
        return Recording(
            name=name,
            person=self.speaker,
            source=self.reader.sheet.path,
            media=None,
            media_name=str(self.audio),
            utterances=tuple(sorted(utterances.values(), key=lambda each: each.start or 0)),
            **agreed_details(((self.reader, row) for row in self.rows), self.speaker, problems),
        )

    def _utterance(self, row: Row, id: str, has_times: bool) -> Utterance:
        start, end = span_of(row, self.decimal_mark)
        # Beside timed utterances of the same file, no times cannot mean the whole file.
        is_untimed = has_times and not is_timed(row)
        words = plain_words(row["text"])
        text = " ".join(word for word in words if word not in UNINTELLIGIBLE)
        return Utterance(
            id=id,
            line=row.line,
            speaker=self.speaker,
            is_participant=True,
            text=text,
            target=text,
            start=None if is_untimed else start,
            end=end,
            task=task_name(row["task"]),
            has_unintelligible=not UNINTELLIGIBLE.isdisjoint(words),
        )


def read_table(path: Path, problems: list[Problem]) -> list[TableRecording]:
    recordings = []
    for sheet in read_sheets(path, COLUMNS, REQUIRED, problems):
        files = {audio: written_path(audio) for audio in {row["audio"] for row in sheet.rows}}
        people = usual_spellings((row["speaker"] for row in sheet.rows), folded)
        groups: dict[tuple[Path, str], list[Row]] = {}
        for row in sheet.rows:
            if empty := [column for column in ("audio", "speaker") if not row[column]]:
                problems.append(sheet.problem(row.line, f"no {empty[0]}; the row is left out"))
            else:
                groups.setdefault((files[row["audio"]], people[row["speaker"]]), []).append(row)
        reader = DetailReader(sheet, problems)
        mark = mark_of(sheet)
        speakers = Counter(audio for audio, _ in groups)
        recordings += [
            TableRecording(reader, mark, audio, speaker, speakers[audio] > 1, rows)
            for (audio, speaker), rows in groups.items()
        ]
    return recordings
