"""Media files: their names, and an index that finds one by its stem and its folders."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from aphasia_dist.corpus.names import names_by_folder
from aphasia_dist.corpus.values import folded

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv")
# In order of choice: lossless, then compressed audio, then video.
MEDIA_SUFFIXES = (
    *(".wav", ".flac", ".aif", ".aiff", ".sph"),
    *(".opus", ".ogg", ".m4a", ".mp3", ".aac", ".wma"),
    *VIDEO_SUFFIXES,
)


def media_stem(name: str) -> str:
    """`name` without a media suffix. Any other dot is part of the name."""
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in MEDIA_SUFFIXES else name


def written_path(text: str) -> Path:
    """A path from a table or a header, which may have been written on Windows."""
    return Path(text.replace("\\", "/"))


class AmbiguousMedia(Exception):
    """A file was found, but it may be someone else's."""


class Place(NamedTuple):
    """A folder, and the names of those on the way to it."""

    path: str
    names: frozenset[str]

    def likeness(self, other: Place) -> tuple[bool, int]:
        return self.path == other.path, len(self.names & other.names)


def place_of(folder: Path) -> Place:
    path = os.path.abspath(folder)
    return Place(path, frozenset(folded(path).split(os.sep)))


class MediaIndex:
    """Media files by stem, keeping the best format where a folder has several."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files: dict[str, dict[Path, Path]] = defaultdict(dict)
        for file in sorted(files, key=lambda file: MEDIA_SUFFIXES.index(file.suffix.lower())):
            self._files[_key(file.stem)].setdefault(file.parent, file)
        folders = {folder for copies in self._files.values() for folder in copies}
        self._places = {folder: place_of(folder) for folder in folders}
        self._folder_names = {name for place in self._places.values() for name in place.names}

    @cached_property
    def _by_long_name(self) -> dict[str, dict[Path, Path]]:
        """`transcribe` names namesakes' transcripts by their folders: `North_p01a.cha`."""
        files: dict[str, dict[Path, Path]] = defaultdict(dict)
        for file in (file for copies in self._files.values() for file in copies.values()):
            for name in names_by_folder(file.parent, file.stem)[1:]:
                files[_key(name)][file.parent] = file
        return files

    def find(self, stem: str, near: Path) -> Path | None:
        """The file whose folders are named most like those of `near`."""
        copies = self._files.get(_key(stem)) or self._by_long_name.get(_key(stem))
        if not copies:
            return None
        place = place_of(near)
        likeness = {file: place.likeness(self._places[folder]) for folder, file in copies.items()}
        most = max(likeness.values())
        best, *rivals = sorted(file for file in likeness if likeness[file] == most)
        if rivals:
            raise AmbiguousMedia(f"it could be {best} or {rivals[0]}")
        site = folded(os.path.basename(place.path))
        if site in self._folder_names and site not in self._places[best.parent].names:
            raise AmbiguousMedia(f"{best} is not with the other media of '{site}'")
        return best


def _key(stem: str) -> str:
    return folded(stem).replace(",", "_")  # `@Media` cannot hold a comma


class Folders:
    """Finds a folder that is written in another letter case, or with its accents composed."""

    def __init__(self) -> None:
        self._inside = cache(self._list)

    def on_disk(self, folder: Path) -> Path:
        """`folder` as it is written, where no folder or several could be meant."""
        found = Path()
        for name in folder.parts:
            alike = self._inside(found).get(folded(name), [])
            found /= alike[0] if len(alike) == 1 else name
        return found

    @staticmethod
    def _list(folder: Path) -> dict[str, list[str]]:
        names = defaultdict(list)
        with suppress(OSError):
            for name in os.listdir(folder):
                names[folded(name)].append(name)
        return names


def media_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(file for file in folder.iterdir() if file.suffix.lower() in MEDIA_SUFFIXES)
    return []
