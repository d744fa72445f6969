"""Digests of settings and of files, by which stale results are told from current ones."""

import hashlib
import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from aphasia_dist.environment import cache_folder
from aphasia_dist.files import write_atomically


def digest_of(*values: object) -> str:
    """A 96-bit digest, in hex, of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def model_digests(files: Iterable[Path], place: str) -> dict[Path, str]:
    """SHA-256 of each file of the model at `place`. They are read again only when they change."""
    found = {}
    for path, digest in file_digests(
        files, cache_folder() / f"digests-{digest_of(place)}.json"
    ).items():
        if isinstance(digest, OSError):
            raise digest
        found[path] = digest
    return found


def file_digests(paths: Iterable[Path], memo: Path) -> dict[Path, str | OSError]:
    """SHA-256 of each file, or why it is unreadable. `memo` spares rereading untouched files."""
    known: dict[str, str] = json.loads(memo.read_text()) if memo.exists() else {}
    current: dict[str, str] = {}

    def look_up(path: Path) -> str | OSError:
        try:
            status = os.stat(path)
            # No program can set the change time back, as `cp -p` does the modification time.
            stamp = digest_of(str(path.resolve()), status.st_size, status.st_ctime_ns)
            current[stamp] = known.get(stamp) or file_digest(path)
        except OSError as error:
            return error
        return current[stamp]

    unique = list(dict.fromkeys(paths))
    with ThreadPoolExecutor() as pool:
        digests = dict(zip(unique, pool.map(look_up, unique), strict=True))
    if current != known:
        write_atomically(memo, json.dumps(current))
    return digests
