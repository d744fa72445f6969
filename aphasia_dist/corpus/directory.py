"""Recordings by every name that a row of a user's table may call them."""

from collections.abc import Callable, Sequence

from aphasia_dist.corpus.media_files import media_stem, written_path
from aphasia_dist.corpus.people import grouped, person_and_visit
from aphasia_dist.corpus.records import CHAT_SUFFIX, Recording
from aphasia_dist.corpus.values import folded, id_key


class _Index:
    """By a name in any letter case, or else as a spreadsheet leaves it: `7` for `007`."""

    def __init__(self, recordings: Sequence[Recording], name: Callable[[Recording], str]) -> None:
        self._exact = grouped(recordings, lambda each: folded(name(each)))
        self._loose = grouped(recordings, lambda each: id_key(name(each)))

    def __getitem__(self, name: str) -> list[Recording]:
        return self._exact.get(folded(name)) or self._loose.get(id_key(name), [])


class Directory:
    """Namesakes' own names include a folder, so they also answer to those of their files."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        transcripts = [each for each in recordings if each.is_chat]
        self._names = _Index(recordings, lambda each: each.name)
        self._files = _Index(recordings, _file_stem)
        self._people = _Index(recordings, lambda each: each.person)
        self._file_people = _Index(transcripts, lambda each: person_and_visit(each.source.stem)[0])

    def recordings_of(self, written: str) -> list[Recording]:
        """By a recording's name, or by its file's, with or without its folder and suffix."""
        path = written_path(written)
        stem = media_stem(folded(path.name).removesuffix(CHAT_SUFFIX))
        found = self._names[stem] or self._files[stem]
        return in_folder(found, path.parent.name) or found

    def is_person(self, name: str) -> bool:
        return bool(self._people[name])

    def visits_of(self, person: str) -> list[Recording]:
        return self._people[person] or self._file_people[person]


def in_folder(recordings: Sequence[Recording], folder: str) -> list[Recording]:
    """Those whose files lie in a folder of that name, at any depth."""
    return [each for each in recordings if folded(folder) in map(folded, _folders(each))]


def _folders(recording: Recording) -> Sequence[str]:
    if recording.is_chat or recording.is_bare:
        return recording.source.parent.parts
    return written_path(recording.media_name or "").parent.parts


def _file_stem(recording: Recording) -> str:
    if recording.is_chat or recording.is_bare:
        return recording.source.stem
    return media_stem(written_path(recording.media_name or "").name)
