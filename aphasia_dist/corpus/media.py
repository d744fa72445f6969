"""Finding each recording's audio or video, without ever guessing between two people's."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aphasia_dist.corpus.folders import files_under
from aphasia_dist.corpus.media_files import (
    MEDIA_SUFFIXES,
    AmbiguousMedia,
    Folders,
    MediaIndex,
    media_in,
    media_stem,
    place_of,
    written_path,
)
from aphasia_dist.corpus.people import grouped
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.values import folded
from aphasia_dist.problems import Problem


def with_media(
    recordings: Sequence[Recording],
    media_folder: Path | None,
    corpus_folders: Sequence[Path],
    problems: list[Problem],
) -> list[Recording]:
    finder = _Finder(media_folder, corpus_folders, problems)
    found = []
    for recording in recordings:
        try:
            found.append(replace(recording, media=recording.media or finder.find(recording)))
        except AmbiguousMedia as error:
            found.append(recording)
            problems.append(_doubt(recording, str(error)))
    outbid = set()
    for media, claimants in grouped(found, lambda each: each.media).items():
        if media and len(claimants) > 1:
            for each in _weaker_claimants(media, claimants):
                outbid.add(each.name)
                problems.append(_doubt(each, f"{media} also fits another person's recording"))
    return [replace(each, media=None) if each.name in outbid else each for each in found]


class _Finder:
    def __init__(
        self, media_folder: Path | None, corpus_folders: Sequence[Path], problems: list[Problem]
    ) -> None:
        self._media_folder = media_folder
        roots = [media_folder] if media_folder else corpus_folders
        # Unreadable folders of the corpus were reported when its transcripts were listed.
        reported = problems if media_folder else []
        self._tree = MediaIndex(
            f for root in roots for f in files_under(root, MEDIA_SUFFIXES, reported)
        )
        self._folders: dict[Path, MediaIndex] = {}
        self._disk = Folders()

    def find(self, recording: Recording) -> Path | None:
        written = written_path(recording.media_name or "")
        if not recording.is_chat:
            for folder in (self._media_folder, recording.source.parent):
                if folder and os.path.isfile(folder / written):
                    return folder / written
            return self._search(_stem(recording), _folder(recording), bool(self._media_folder))
        stems = dict.fromkeys([_stem(recording), recording.source.stem])
        found = [self._search(stem, _folder(recording), True) for stem in stems]
        files = list(dict.fromkeys(file for file in found if file))
        if len(files) > 1:
            raise AmbiguousMedia(
                f"@Media names {files[0]}, but the transcript is named as {files[1]}"
            )
        return files[0] if files else None

    def _search(self, stem: str, folder: Path, in_tree: bool) -> Path | None:
        if folder not in self._folders:
            self._folders[folder] = MediaIndex(media_in(self._disk.on_disk(folder)))
        beside = self._folders[folder].find(stem, folder)
        if not in_tree or (beside and not self._media_folder):
            return beside
        try:
            return self._tree.find(stem, folder) or beside
        except AmbiguousMedia:
            if beside is None:
                raise
            return beside


def _stem(recording: Recording) -> str:
    return media_stem(written_path(recording.media_name or "").name) or recording.source.stem


def _folder(recording: Recording) -> Path:
    """Where the recording's source says that its media is."""
    if recording.is_chat:
        return recording.source.parent
    return recording.source.parent / written_path(recording.media_name or "").parent


def _weaker_claimants(media: Path, claimants: Sequence[Recording]) -> list[Recording]:
    """Those who must give up a file that several people's recordings led to."""

    def claim(recording: Recording) -> tuple[bool, tuple[bool, int]]:
        has_its_name = not recording.is_chat or folded(recording.source.stem) == folded(media.stem)
        return has_its_name, place_of(media.parent).likeness(place_of(_folder(recording)))

    claims = grouped(claimants, claim)
    strongest = claims.pop(max(claims))
    weaker = [each for group in claims.values() for each in group]
    owners = {each.person for each in strongest}
    # A table may say that people share a file. In transcripts it is more likely a copied header.
    places = {each.name if each.is_chat else place_of(_folder(each)) for each in strongest}
    if len(owners) > 1 and len(places) > 1:
        return list(claimants)
    return [each for each in weaker if each.person not in owners or each.is_chat]


def _doubt(recording: Recording, cause: str) -> Problem:
    line = None if recording.is_chat else recording.utterances[0].line
    return Problem(str(recording.source), line, f"the media is ambiguous, and is not used: {cause}")
