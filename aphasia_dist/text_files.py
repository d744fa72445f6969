"""Turning a user's file into text. Every reader does it here."""

import codecs
import json
import re
from pathlib import Path

from aphasia_dist.problems import Problem, UserError

MAX_LINES_PER_MEGABYTE = 20_000  # of a reader's limit: a line costs memory however short it is

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# What is not plain text, by how it starts.
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook, a Word document or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"{\\rtf": "rich text (RTF)",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "compressed with gzip",
}


class UnreadableFile(UserError):
    """Nothing of a file can be used. Where other files remain, it is only a `problem`."""

    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.problem = Problem(str(path), line, cause)

    def __str__(self) -> str:
        return str(self.problem)


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    try:
        if not path.is_file():
            raise UnreadableFile(path, "not a regular file" if path.exists() else "no such file")
        if path.stat().st_size > max_megabytes * 10**6:
            raise UnreadableFile(path, f"the file is over the limit of {max_megabytes} MB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFile(path, f"the file cannot be read: {error.strerror}") from None


def read_text(path: Path, max_megabytes: int) -> str:
    """UTF-8, UTF-16 or UTF-32, without its byte-order mark.

    An older code page is refused, since its bytes do not say which one it is.
    """
    content = read_bytes(path, max_megabytes)
    for start, kind in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise UnreadableFile(path, f"the file is {kind}: save it as plain text, in UTF-8")
    encoding = json.detect_encoding(content)  # by the mark, or the zeros beside a first letter
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        before = codecs.decode(error.object[: error.start], error.encoding, "replace")
        cause = "the text is not UTF-8: save the file as UTF-8 (in Excel, as CSV UTF-8)"
        raise UnreadableFile(path, cause, _line_ends(before) + 1) from None
    if _line_ends(text) > (limit := max_megabytes * MAX_LINES_PER_MEGABYTE):
        raise UnreadableFile(path, f"the file is over the limit of {limit:,} lines")
    # Exports pad with NULs, and files that were joined have a byte-order mark each.
    return text.replace("\0", " ").replace("\ufeff", "")


def written_lines(text: str) -> list[str]:
    """With their own ends. `str.splitlines` also breaks where no editor starts a line."""
    return _LINE.findall(text)


def read_lines(path: Path, max_megabytes: int, max_characters: int | None = None) -> list[str]:
    """Each line ends in `\\n`, however the file ends it, and has `max_characters` at most."""
    lines = written_lines(read_text(path, max_megabytes).replace("\r\n", "\n").replace("\r", "\n"))
    for number, line in enumerate(lines if max_characters else (), start=1):
        if max_characters and len(line) > max_characters:
            cause = f"the line is over the limit of {max_characters:,} characters"
            raise UnreadableFile(path, cause, number)
    return lines


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
