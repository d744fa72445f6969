"""The lines and words of lexicons and of text for language models."""

import unicodedata
from pathlib import Path

from aphasia_dist.text_files import read_lines

MAX_MEGABYTES = 200


def numbered_lines(path: Path, max_characters: int | None = None) -> list[tuple[int, str]]:
    """The lines that are not empty, stripped, with their numbers."""
    lines = enumerate(map(str.strip, read_lines(path, MAX_MEGABYTES, max_characters)), 1)
    return [(number, line) for number, line in lines if line]


def plain_word(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower().replace("’", "'")


def sentence_words(line: str) -> list[str]:
    """Lower-case words without punctuation. Combining marks are part of a word."""
    kept = (c if c == "'" or unicodedata.category(c)[0] in "LMN" else " " for c in plain_word(line))
    return [word for each in "".join(kept).split() if (word := each.strip("'"))]


def without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
