"""The transcripts that `aphasia measures` is given: written, recognized, or both."""

from collections.abc import Sequence
from dataclasses import replace

from aphasia_dist.corpus.folders import without_side_files
from aphasia_dist.corpus.media_files import MEDIA_SUFFIXES
from aphasia_dist.corpus.people import grouped
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.records import CHAT_SUFFIX, Corpus, Recording, Utterance
from aphasia_dist.corpus.speakers import with_speakers
from aphasia_dist.corpus.spellings import with_usual_spellings
from aphasia_dist.corpus.splits import with_splits
from aphasia_dist.discourse.clips import with_turns
from aphasia_dist.discourse.text_tables import read_text_table
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.settings.corpus import CorpusSettings
from aphasia_dist.settings.measures import MeasuresSettings

SAME_TIME_SECONDS = 0.011  # a spreadsheet may have rounded it


def read_transcripts(settings: MeasuresSettings) -> Corpus:
    """Every recording, unselected: the controls are needed whichever group is asked for."""
    problems: list[Problem] = []
    texts: list[Recording] = []
    corpora, tables = [], []
    for path in filter(None, (*settings.corpus, settings.speakers, settings.splits)):
        if not path.exists():
            raise UserError(f"{path} does not exist")
    for path in {path.resolve(): path for path in without_side_files(settings.corpus)}.values():
        is_table = path.is_file() and path.suffix.lower() not in (CHAT_SUFFIX, *MEDIA_SUFFIXES)
        if is_table and (found := read_text_table(path, problems)) is not None:
            texts += found
            tables.append(path)
        else:
            corpora.append(path)
    corpus = read_corpus(CorpusSettings(corpus=tuple(corpora), out=settings.out))
    written = {each.name: each for each in corpus.recordings if not each.recognizer}
    recordings = [*with_turns(corpus.recordings), *(_described(each, written) for each in texts)]
    if name := settings.recognized_by:
        recordings = [replace(each, recognizer=each.recognizer or name) for each in recordings]
    _refuse_twins(recordings)
    if recordings:
        if settings.speakers:
            recordings = with_speakers(recordings, settings.speakers, problems)
        recordings = with_splits(with_usual_spellings(recordings), settings.splits, problems)
    return Corpus(
        recordings=tuple(sorted(recordings, key=lambda each: (each.name, each.recognizer or ""))),
        problems=(*corpus.problems, *problems),
        sources=(*corpus.sources, *tables, *filter(None, (settings.speakers, settings.splits))),
    )


def _described(recognized: Recording, written: dict[str, Recording]) -> Recording:
    """With the group and tasks of the transcript that it was made from, if that is given too."""
    original = written.get(recognized.name)
    if not (original and recognized.recognizer):
        return recognized
    own = {each.id: each for each in recognized.utterances}
    kept = [_heard(each, own.get(each.id)) for each in original.utterances]
    is_given = sum(each is not None for each in kept) == len(recognized.utterances)
    if is_given:
        # What the recognizer was not given must still part the turns around it.
        unheard = (replace(each, postcodes=("exc",)) for each in original.utterances)
        spoken = tuple(heard or other for heard, other in zip(kept, unheard, strict=True))
    return replace(
        original,
        source=recognized.source,
        recognizer=recognized.recognizer,
        has_given_utterances=is_given,
        utterances=spoken if is_given else recognized.utterances,
    )


def _heard(original: Utterance, recognized: Utterance | None) -> Utterance | None:
    if not recognized or abs((original.start or 0) - (recognized.start or 0)) > SAME_TIME_SECONDS:
        return None
    return replace(
        recognized,
        speaker=original.speaker,
        is_participant=original.is_participant,
        task=original.task,
        postcodes=tuple(code for code in original.postcodes if code == "exc"),
    )


def _refuse_twins(recordings: Sequence[Recording]) -> None:
    for (name, _), same in grouped(recordings, lambda r: (r.name, r.recognizer)).items():
        if len(same) > 1:
            raise UserError(
                f"recording '{name}' is in both {same[0].source} and {same[1].source}: give one, "
                "or tell them apart by a model column"
            )
