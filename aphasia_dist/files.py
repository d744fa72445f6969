"""Writing a file so that it is either whole or absent."""

import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from aphasia_dist.environment import cache_folder
from aphasia_dist.problems import UserError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def nearest_existing(path: Path) -> Path:
    """Where a file or folder that is yet to be made would lie."""
    path = path.absolute()
    return next(each for each in (path, *path.parents) if each.exists())


def cached_file(name: str, write: Callable[[Path], None]) -> Path:
    """The file `name` in the cache, which one process writes while any others wait."""
    path = cache_folder() / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{path.name}.lock")):
            if not path.exists():
                with atomic_path(path) as partial:
                    write(partial)
    return path


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, which replaces `folder` if the block succeeds."""
    partial, old = (folder.with_name(f".{folder.name}.{kind}") for kind in ("partial", "old"))
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        if folder.exists():
            shutil.rmtree(old, ignore_errors=True)
            folder.replace(old)
        partial.replace(folder)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def refuse_foreign_files(folder: Path, own: Collection[str]) -> None:
    """Saving a model replaces its whole folder, which must hold nothing but an earlier one."""
    if folder.exists() and any(p.name not in own and p.name[0] != "." for p in folder.iterdir()):
        raise UserError(f"{folder} holds files that are no part of a model: choose another --out")
