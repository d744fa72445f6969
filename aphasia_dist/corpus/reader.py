"""From the paths and flags that a user gives to one corpus."""

from collections.abc import Sequence
from pathlib import Path

from aphasia_dist.corpus.bare import bare_recording
from aphasia_dist.corpus.chat import read_chat
from aphasia_dist.corpus.folders import files_under, without_side_files
from aphasia_dist.corpus.media import with_media
from aphasia_dist.corpus.media_files import MEDIA_SUFFIXES
from aphasia_dist.corpus.names import names_by_folder, unique_names, with_unique_ids
from aphasia_dist.corpus.people import with_namesakes_apart
from aphasia_dist.corpus.records import CHAT_SUFFIX, Corpus, Recording
from aphasia_dist.corpus.selection import select
from aphasia_dist.corpus.speakers import with_speakers
from aphasia_dist.corpus.spellings import with_usual_spellings
from aphasia_dist.corpus.splits import with_splits
from aphasia_dist.corpus.table import read_table
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.settings.corpus import CorpusSettings


def read_corpus(settings: CorpusSettings, *, takes_bare: bool = False) -> Corpus:
    """The selected recordings, by name. There are none only if no input could be read.

    With `takes_bare`, a media file, or a folder with no transcripts, gives bare recordings.
    """
    _check_paths(settings)
    problems: list[Problem] = []
    files = _list_files(settings.corpus, takes_bare, problems)
    transcripts = [path for path in files if path.suffix.lower() == CHAT_SUFFIX]
    bare = [path for path in files if path.suffix.lower() in MEDIA_SUFFIXES]
    tables = [path for path in files if path.suffix.lower() not in (CHAT_SUFFIX, *MEDIA_SUFFIXES)]
    recordings = _read_recordings(transcripts, tables, bare, problems)
    sources = [each.source for each in recordings if each.is_chat] + tables
    sources += [path for path in (settings.speakers, settings.splits) if path]
    if recordings:
        recordings = with_namesakes_apart(with_unique_ids(recordings))
        if settings.speakers:
            recordings = with_speakers(recordings, settings.speakers, problems)
        recordings = with_usual_spellings(recordings)
        recordings = with_splits(recordings, settings.splits, problems)
        # Before selection, so that a file is never given to someone because its owner is left out.
        folders = [path for path in settings.corpus if path.is_dir()]
        recordings = with_media(recordings, settings.media, folders, problems)
        if takes_bare:
            problems += _untranscribed(folders, recordings)
        recordings = select(recordings, settings)
    problems = sorted(dict.fromkeys(problems), key=lambda each: (each.file, each.line or 0))
    return Corpus(
        recordings=tuple(recordings),
        problems=tuple(problems),
        sources=tuple(dict.fromkeys(sources)),
    )


def _untranscribed(folders: Sequence[Path], recordings: Sequence[Recording]) -> list[Problem]:
    """Media that lie among transcripts and belong to none. One visit may come in two formats."""
    used = {each.media.stem.casefold() for each in recordings if each.media}
    cause = "no transcript is for this recording, so it is left out: give it as an input of its own"
    found = (path for folder in folders for path in files_under(folder, MEDIA_SUFFIXES, []))
    return [Problem(str(path), None, cause) for path in found if path.stem.casefold() not in used]


def _check_paths(settings: CorpusSettings) -> None:
    for path in (*settings.corpus, settings.media, settings.speakers, settings.splits):
        if path and not path.exists():
            raise UserError(f"{path} does not exist")
    if settings.media and not settings.media.is_dir():
        raise UserError(f"--media takes a folder, and {settings.media} is a file")


def _list_files(corpora: Sequence[Path], takes_bare: bool, problems: list[Problem]) -> list[Path]:
    """Each transcript and table once, in an order that does not depend on that of `corpora`."""
    files: dict[Path, Path] = {}
    for corpus in without_side_files(corpora):
        if corpus.is_dir():
            found = list(files_under(corpus, [CHAT_SUFFIX], problems))
            if not found and takes_bare:
                found = list(files_under(corpus, MEDIA_SUFFIXES, problems))
            if not found and not problems:
                if takes_bare:
                    raise UserError(f"{corpus} holds no recordings and no .cha files")
                raise UserError(f"{corpus} holds no .cha files; to read a table, name its file")
        elif corpus.suffix.lower() in MEDIA_SUFFIXES and not takes_bare:
            raise UserError(f"{corpus} is a recording: give its .cha transcript, or a table")
        else:
            found = [corpus]
        for path in found:
            files.setdefault(path.parent.resolve() / path.name, path)
    return [files[place] for place in sorted(files)]


def _read_recordings(
    transcripts: Sequence[Path],
    tables: Sequence[Path],
    bare: Sequence[Path],
    problems: list[Problem],
) -> list[Recording]:
    unnamed = [recording for path in tables for recording in read_table(path, problems)]
    names = iter(
        unique_names(
            [names_by_folder(path.parent, path.stem) for path in transcripts]
            + [recording.possible_names() for recording in unnamed]
            + [names_by_folder(path.parent, path.stem) for path in bare]
        )
    )
    recordings = [read_chat(path, next(names), problems) for path in transcripts]
    recordings += [recording.named(next(names), problems) for recording in unnamed]
    recordings += [bare_recording(path, next(names)) for path in bare]
    return sorted(filter(None, recordings), key=lambda recording: recording.name)
