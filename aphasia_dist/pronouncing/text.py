"""The lines and words of lexicons and of text for language models."""

import unicodedata
from pathlib import Path

from aphasia_dist.corpus.text_files import UnreadableFile, read_lines
from aphasia_dist.problems import Problem, UserError

MAX_MEGABYTES = 200


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not empty, stripped, with their numbers."""
    try:
        lines = enumerate(map(str.strip, read_lines(path, MAX_MEGABYTES)), 1)
    except UnreadableFile as error:
        raise UserError(str(Problem(str(path), error.line, str(error)))) from None
    return [(number, line) for number, line in lines if line]


def plain_word(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower().replace("’", "'")


def sentence_words(line: str) -> list[str]:
    """Lower-case words without punctuation. Combining marks are part of a word."""
    kept = (c if c == "'" or unicodedata.category(c)[0] in "LMN" else " " for c in plain_word(line))
    return [word for each in "".join(kept).split() if (word := each.strip("'"))]


def without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
