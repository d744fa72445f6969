"""Turning a user's file into lines of text."""

import io
from pathlib import Path


class UnreadableFile(Exception):
    """Nothing of a file can be used."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    try:
        if not path.is_file():
            raise UnreadableFile("not a regular file" if path.exists() else "no such file")
        if path.stat().st_size > max_megabytes * 10**6:
            raise UnreadableFile(f"the file is over the limit of {max_megabytes} MB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFile(f"the file cannot be read: {error.strerror}") from None


def read_lines(path: Path, max_megabytes: int) -> list[str]:
    """The lines of a UTF-8 file, each ending in `\\n` however the file ends them."""
    try:
        text = read_bytes(path, max_megabytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise UnreadableFile(
            "the text is not UTF-8: save the file as UTF-8 (in Excel, as CSV UTF-8)", line
        ) from None
    if "\0" in text[:2]:  # as in UTF-16 with no byte-order mark
        raise UnreadableFile("the file is binary, or not UTF-8: save it as UTF-8 text")
    # `str.splitlines` also breaks at characters that no editor counts as line ends.
    return io.StringIO(text.replace("\0", " "), newline=None).readlines()
