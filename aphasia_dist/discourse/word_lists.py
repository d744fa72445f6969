"""The user's Core Lexicon: a plain list, or a table with a list for each task."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from aphasia_dist.corpus.sheets import Columns, read_sheets
from aphasia_dist.corpus.values import match_key
from aphasia_dist.corpus.words import plain_words
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.text_files import read_lines

COLUMNS: Columns = {"word": ("words", "lemma", "lemmas"), "task": ("gem", "story")}
MAX_MEGABYTES = 1
MAX_ITEMS = 2_000
MAX_WORDS_IN_ITEM = 4

Phrase = tuple[str, ...]

_SEPARATOR = re.compile(r"[,;\t|]")
_SPACES = re.compile(r"^\d+[.)]\s|[-+_]")  # a list's numbering, and the joints of compounds


@dataclass(frozen=True)
class Item:
    """Worth one point, in any of its forms: `mom/mother`."""

    name: str
    forms: frozenset[Phrase]
    task: str  # a task's key, or empty for any task
    line: int


def read_word_list(path: Path, problems: list[Problem]) -> list[Item]:
    items: dict[tuple[str, frozenset[Phrase]], Item] = {}
    for line, task, written in _entries(path, problems):
        choices = [plain_words(each) for each in re.split("[/,;]", _SPACES.sub(" ", written))]
        forms = frozenset(tuple(words) for words in choices if words)
        if not forms or max(map(len, forms)) > MAX_WORDS_IN_ITEM or "(" in written:
            cause = f"an entry is 1 to {MAX_WORDS_IN_ITEM} words, or choices such as mom/mother"
            problems.append(Problem(str(path), line, f"{cause}; this one is left out"))
        elif earlier := items.get((task, forms)):
            cause = f"the word repeats that of line {earlier.line}, and counts once"
            problems.append(Problem(str(path), line, cause))
        else:
            name = "/".join(" ".join(words) for words in choices if words)
            items[task, forms] = Item(name, forms, task, line)
        if len(items) > MAX_ITEMS:
            raise UserError(f"{path}: the list is over the limit of {MAX_ITEMS:,} words")
    if not items:
        raise UserError(f"{path}: the list has no words: write one on each line")
    return list(items.values())


def _entries(path: Path, problems: list[Problem]) -> Iterator[tuple[int, str, str]]:
    """Each entry's line, task and text."""
    lines = _plain_lines(path) if path.suffix.lower() in (".txt", "") else None
    if lines and _is_title(lines):
        number, _ = lines.pop(0)
        problems.append(Problem(str(path), number, "this is taken for a title, and left out"))
    if lines is not None and not _has_header([cells for _, cells in lines]):
        yield from ((number, "", cell) for number, cells in lines for cell in cells)
        return
    for sheet in read_sheets(path, COLUMNS, [["word"]], problems):
        has_tasks = any(row["task"] for row in sheet.rows)
        for row in sheet.rows:
            if has_tasks and not row["task"]:
                cause = "no task, though other rows have one; the word is left out"
                problems.append(sheet.problem(row.line, cause))
            else:
                yield row.line, match_key(row["task"]), row["word"]


def _plain_lines(path: Path) -> list[tuple[int, list[str]]]:
    lines = read_lines(path, MAX_MEGABYTES)
    cut = (_SEPARATOR.split(line.partition("#")[0]) for line in lines)
    cells = ([cell.strip() for cell in line if cell.strip()] for line in cut)
    return [(number, own) for number, own in enumerate(cells, start=1) if own]


def _is_title(lines: list[tuple[int, list[str]]]) -> bool:
    """Whether the first line ends in a colon, or is several words that alone stand apart."""
    (first, cells), *rest = lines
    gaps = [after - before > 1 for before, after in pairwise([first, *(n for n, _ in rest[:2])])]
    is_phrase = len(cells) == 1 and " " in cells[0] and "/" not in cells[0]
    return cells[-1].endswith(":") or (is_phrase and gaps == [True, False])


def _has_header(lines: list[list[str]]) -> bool:
    """`word` is a title on the first line or beside `task`, and elsewhere a word of the list."""
    for number, cells in enumerate(lines):
        keys = {match_key(cell.strip('"')) for cell in cells}
        has = {column for column, others in COLUMNS.items() if keys & {column, *others}}
        if "word" in has and ("task" in has or (number == 0 and len(cells) == 1)):
            return True
    return False
