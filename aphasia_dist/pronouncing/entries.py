"""The lines of a lexicon file."""

import csv
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.text import numbered_lines, plain_word

Entries = list[tuple[int, str, list[str]]]  # line, word, names of units

MAX_LINE_CHARACTERS = 2_000
HEADER_LINES = 20  # among which a header row may stand
_WORD_COLUMN = re.compile(r"(head)?words?|orthography|spelling|tokens?|syllables?|graphemes?|entry")
_UNITS_COLUMN = re.compile(
    r"phones|phonemes|phone|pron|pronunciations?|transcriptions?|units|ipa|(x-?)?sampa|arpabet"
)
_DELIMITER = re.compile(r"[\t,;]")
_HEADER_DELIMITER = re.compile(r"[\t,;|]")  # without a header, `|` is a click in X-SAMPA
_EXCELS_HINT = re.compile(r'"?sep=.?"?', re.IGNORECASE)
_VARIANT = re.compile(r"\(\d+\)$")
_DECIMAL = re.compile(r"\d*\.\d+|\d(\.\d+)?[eE]-\d+")


def cmudict_path() -> Path:
    package = metadata.distribution("pocketsphinx")
    return Path(str(package.locate_file("pocketsphinx/model/en-us/cmudict-en-us.dict")))


def read_entries(path: Path) -> Entries:
    """A word and its units on each line, as in CMUdict and Kaldi. `word(2)` is a variant."""
    lines = [
        (number, line.partition(" #")[0])
        for number, line in numbered_lines(path, MAX_LINE_CHARACTERS)
        if not line.startswith((";;;", "#", "```")) and not _EXCELS_HINT.fullmatch(line)
    ]
    entries = []
    for number, word, names in _named_columns(lines) or _unnamed_columns(path, lines):
        if bool(word) != bool(names):
            raise UserError(f"{path}:{number}: a word needs its units after it")
        if word:
            entries.append((number, plain_word(_VARIANT.sub("", word)), names))
    if not entries:
        raise UserError(f"{path} holds no words")
    return _without_probabilities(entries)


def _names(cell: str) -> list[str]:
    return cell.replace('"', " ").split()  # the quotes of CSV, or X-SAMPA's stress


def _named_columns(lines: list[tuple[int, str]]) -> Entries:
    """The rows under a header of two or more columns. Nothing if there is no such header."""
    for place, (_, line) in enumerate(lines[:HEADER_LINES]):
        if not (delimiter := _HEADER_DELIMITER.search(line)):
            continue
        cells = [" ".join(_names(cell)).lower().rstrip(":") for cell in line.split(delimiter[0])]
        words = [i for i, cell in enumerate(cells) if _WORD_COLUMN.fullmatch(cell)]
        units = [i for i, cell in enumerate(cells) if _UNITS_COLUMN.fullmatch(cell)]
        if words and units:
            # The last column may go on, with a unit in each cell.
            is_last = not any(cells[units[0] + 1 :])
            columns = slice(units[0], None if is_last else units[0] + 1)
            body = ((n, row) for n, row in lines[place + 1 :] if row != line)
            rows = ((n, _cells(row, delimiter[0], len(cells))) for n, row in body)
            return [
                (number, " ".join(_names(row[words[0]])), _names(" ".join(row[columns])))
                for number, row in rows
            ]
    return []


def _cells(line: str, delimiter: str, count: int) -> list[str]:
    quoted = csv.reader([line], delimiter=delimiter)
    row = line.split("\t") if delimiter == "\t" else next(quoted)
    return row + [""] * (count - len(row))


def _unnamed_columns(
    path: Path, lines: list[tuple[int, str]]
) -> Iterator[tuple[int, str, list[str]]]:
    rows = [
        (number, [names for cell in _DELIMITER.split(line) if (names := _names(cell))])
        for number, line in lines
    ]
    is_table = 2 * sum(len(cells) > 1 and len(cells[0]) == 1 for _, cells in rows) >= len(rows)
    for number, cells in rows:
        if len(cells) == 1:
            yield number, cells[0][0], cells[0][1:]
        elif cells:
            word, *rest = cells
            while len(rest) > 1 and len(rest[0]) == 1 and _is_probability(rest[0][0]):
                del rest[0]
            if (len(word) > 1 and not is_table) or 1 < len(rest) < sum(map(len, rest)):
                raise UserError(
                    f"{path}:{number}: more than a word and its units: give each pronunciation "
                    "a line, or name the columns 'word' and 'phones' in a header row"
                )
            yield number, " ".join(word), [name for names in rest for name in names]


def _is_probability(name: str) -> bool:
    return name == "1" or bool(_DECIMAL.fullmatch(name))


def _without_probabilities(entries: Entries) -> Entries:
    """Kaldi's lexiconp.txt has one after each word, and the Montreal Forced Aligner has four."""
    has_column = all(_is_probability(names[0]) for *_, names in entries)
    for *_, names in entries:
        if has_column and len(names) > 1:
            del names[0]
        while len(names) > 1 and _DECIMAL.fullmatch(names[0]):
            del names[0]
    return entries
