"""What each recognizer wrote, and reading that from anyone's table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from aphasia_dist.corpus.folders import without_side_files
from aphasia_dist.corpus.names import names_by_folder, unique_names
from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.corpus.sheets import Columns, Row, Sheet, read_sheets
from aphasia_dist.corpus.spellings import usual_spellings
from aphasia_dist.corpus.values import BadValue, parse_number, shown
from aphasia_dist.problems import Problem
from aphasia_dist.ratings.cells import identity, unguarded

COLUMNS: Columns = {
    "id": ("utterance id", "utt id", "utterance"),
    "model": ("system", "recognizer"),
    # Beside one of the first two, `text` is the reference.
    "hypothesis": ("prediction", "text", "transcript", "transcription"),
    "start": (),
    "seen_in_training": (),
}
REQUIRED = (["id"], ["hypothesis", "text"])
MAX_SHIFT_SECONDS = 1.0

# A spreadsheet saves truth values in its own language.
_TRUE = "true yes 1 vrai wahr verdadero verdadeiro vero waar sant sand sann tosi prawda истина"
_FALSE = "false no 0 faux falsch falso onwaar falskt falsk usann epätosi fałsz ложь"
_ANSWERS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


@dataclass
class Hypotheses:
    """One model's."""

    model: str
    texts: dict[str, str] = field(default_factory=dict)  # by the corpus's ids
    seen_ids: set[str] = field(default_factory=set)  # of utterances by people it was tuned on
    is_checked: bool = True  # whether it is known whom it was tuned on
    real_time_factor: float | None = None


def read_hypotheses(
    paths: Sequence[Path], recordings: Sequence[Recording], problems: list[Problem]
) -> list[Hypotheses]:
    """Tables may share a model, or hold several. One that names none is named after its file."""
    paths = list({path.resolve(): path for path in without_side_files(paths)}.values())
    file_names = unique_names([names_by_folder(path.parent, path.stem) for path in paths])
    reader = _Reader(recordings, problems)
    for path, file_name in zip(paths, file_names, strict=True):
        sheets = read_sheets(path, COLUMNS, REQUIRED, problems)
        for sheet in sheets:
            reader.read(sheet, f"{file_name}_{sheet.name}" if len(sheets) > 1 else file_name)
    return [reader.models[key] for key in sorted(reader.models)]


class _Reader:
    def __init__(self, recordings: Sequence[Recording], problems: list[Problem]) -> None:
        self.problems = problems
        self.models: dict[str, Hypotheses] = {}
        self.places: dict[tuple[str, str], str] = {}  # of each model's row for each id
        self.exact = {each.id: each for recording in recordings for each in recording.utterances}

    @cached_property
    def loose(self) -> dict[str, Utterance]:
        """The ids as a spreadsheet leaves them, where only one can be meant."""
        keys = {id: identity(id) for id in self.exact}
        owners = Counter(keys.values())
        return {key: self.exact[id] for id, key in keys.items() if owners[key] == 1}

    def read(self, sheet: Sheet, own_name: str) -> None:
        names = usual_spellings((row["model"] for row in sheet.rows), identity)
        only = min(names.values(), default=own_name) if len(set(names.values())) <= 1 else ""
        shifted = []
        for row in sheet.rows:
            try:
                utterance = self._add(sheet, row, only or names.get(row["model"], ""))
            except BadValue as error:
                self.problems.append(sheet.problem(row.line, f"{error}; the row is left out"))
            else:
                shifted += [row.line] * _is_shifted(row["start"], utterance.start)
        if shifted:
            # A bare recording's stretches are numbered just as a transcript's utterances are.
            cause = (
                f"{len(shifted):,} rows, from this one, start at other times than the utterances "
                "with their ids: was the audio cut in another way? They are scored all the same"
            )
            self.problems.append(sheet.problem(shifted[0], cause))

    def _add(self, sheet: Sheet, row: Row, name: str) -> Utterance:
        if not name or not row["id"]:
            raise BadValue("no id" if name else "no model, in a table of several")
        utterance = self.exact.get(row["id"]) or self.loose.get(identity(row["id"]))
        if not utterance:
            raise BadValue(f"unknown id{shown(row['id'])}: no utterance of the corpus has it")
        key, id = identity(name), utterance.id
        if (key, id) in self.places:
            raise BadValue(f"duplicate id: the model already has it at {self.places[key, id]}")
        self.places[key, id] = f"{sheet.path}:{row.line}"
        if key not in self.models:
            self.models[key] = Hypotheses(unguarded(name))
        model, seen = self.models[key], _ANSWERS.get(row["seen_in_training"].lower())
        if row["seen_in_training"] and seen is None:
            cause = "seen_in_training is neither true nor false, so the person is left out"
            self.problems.append(sheet.problem(row.line, cause))
            seen = True
        model.texts[id] = unguarded(row["hypothesis"])
        model.is_checked &= seen is not None
        if seen:
            model.seen_ids.add(id)
        return utterance


def _is_shifted(written: str, start: float | None) -> bool:
    try:
        own = parse_number(written, "the start", "," if "," in written else ".")
    except BadValue:  # the column is only a check, and another tool may write times its own way
        return False
    return own is not None and start is not None and abs(own - start) > MAX_SHIFT_SECONDS
