"""Listing the files under a folder."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from aphasia_dist.problems import Problem

LOCK_PREFIX = "~$"  # of the file that Office keeps beside an open one
_SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "@eaDir")  # of zip archives, Windows and Synology


def is_hidden(name: str) -> bool:
    """Whether it is something that no user put there, such as macOS's `._` copy of a file."""
    return name.startswith((".", LOCK_PREFIX)) or name in _SYSTEM_FOLDERS


def without_side_files(paths: Sequence[Path]) -> list[Path]:
    """Without the lock files and `._` copies that a pattern such as `*.xlsx` matched."""
    kept = [path for path in paths if not path.name.startswith(("._", LOCK_PREFIX))]
    return kept or list(paths)


def files_under(root: Path, suffixes: Collection[str], problems: list[Problem]) -> Iterator[Path]:
    """Files at any depth, in a fixed order, without hidden ones."""

    def report(error: OSError) -> None:
        problems.append(
            Problem(error.filename, None, f"the folder cannot be read: {error.strerror}")
        )

    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=report, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:  # a link may lead in a circle
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not is_hidden(name))
        for name in sorted(names):
            if not is_hidden(name) and os.path.splitext(name)[1].lower() in suffixes:
                path = os.path.join(folder, name)
                printable = os.fsencode(path).decode(errors="replace")
                if printable == path:
                    yield Path(path)
                else:
                    cause = "the path is not UTF-8, or the locale is not: rename it, or set LANG"
                    problems.append(Problem(printable, None, cause))
