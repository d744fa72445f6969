"""From corpora to the speech of a phone recognizer's training, with each person in one split."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.asr.audio_cache import AudioCache
from aphasia_dist.corpus.records import Recording
from aphasia_dist.phones.speech import Saying, Speech, seconds_of
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.pronouncing.pronouncer import Pronouncer
from aphasia_dist.settings.recognizer import TrainRecognizerSettings
from aphasia_dist.workflows.outcome import write_problems
from aphasia_dist.workflows.recognizer_words import MISSING_WORDS, missing_words, pronounceable
from aphasia_dist.workflows.training_speech import (
    assigned_splits,
    decoded,
    people_table,
    person_of,
    with_a_split,
)

MIN_MINUTES = {"tdnn-blstm": 5, "ctc": 1}  # of training speech; for the hybrid, in each corpus
MIN_COVERAGE = 0.5  # below it, the lexicon is of another language, or mostly guessed
MAX_SECONDS = {"tdnn-blstm": 120, "ctc": 30}  # of one utterance


@dataclass(frozen=True)
class RecognizerSet:
    speech: Speech
    people: pl.DataFrame  # as `people_table` gives it
    seen_names: list[str]  # of the people and recordings in training and validation
    missing_words: pl.DataFrame
    coverage: float  # the share of running tokens that the lexicon lists
    cache: AudioCache
    media_digests: dict[Path, str]


def read_recognizer_set(
    recordings: Sequence[Recording],
    pronouncer: Pronouncer,
    earlier: Tuning | None,
    settings: TrainRecognizerSettings,
    problems: list[Problem],
) -> RecognizerSet:
    """Validation and test people come from the first corpus. Others' are left out unheard."""
    first, *others = _by_corpus(recordings, settings.corpus)
    corpora = [with_a_split(first, problems)]
    corpora += [[each for each in other if each.split in (None, "train")] for other in others]
    every = [each for corpus in corpora for each in corpus]
    tokens = {
        u.id: pronouncer.spoken(u) for each in every for u in each.utterances if u.is_participant
    }
    missing, coverage = missing_words(tokens, pronouncer, settings.out, problems)
    if tokens and coverage < MIN_COVERAGE:
        raise UserError(
            f"the lexicon has only {coverage:.0%} of the spoken words "
            f"(see {settings.out / MISSING_WORDS}): check --language, or give a fuller --lexicon"
        )
    every = [pronounceable(each, tokens, pronouncer, problems) for each in every]
    cache, spans, digests = decoded(every, settings.out, settings.runner, problems)
    said: dict[str, list[Saying]] = {each.name: [] for each in every}
    for recording in every:
        for u in (u for u in recording.utterances if u.id in spans):
            saying = Saying(
                spans[u.id], tuple(tokens[u.id]), recording.person, (str(recording.source), u.line)
            )
            if saying.seconds > (limit := MAX_SECONDS[settings.kind]):
                problems.append(
                    Problem(*saying.place, f"the utterance is over {limit} s; left out")
                )
            else:
                said[recording.name].append(saying)

    corpora = [[each for each in corpus if said[each.name]] for corpus in corpora]
    by_person = defaultdict(list)
    for each in (each for corpus in corpora for each in corpus):
        by_person[each.person].append(each)
    own = {p: [s.span for r in each for s in said[r.name]] for p, each in by_person.items()}
    people = {name: person_of(each, own[name]) for name, each in by_person.items()}
    primary = {each.person: by_person[each.person] for each in corpora[0]}
    splits = dict.fromkeys(people, "train") | assigned_splits(
        [people[name] for name in primary], primary, earlier, "--encoder", settings.seed, problems
    )

    def sayings(corpus: Sequence[Recording], split: str) -> list[Saying]:
        return [s for each in corpus if splits[each.person] == split for s in said[each.name]]

    speech = Speech(
        training=[sayings(corpus, "train") for corpus in corpora],
        validation=sayings(corpora[0], "validation"),
        test=sayings(corpora[0], "test"),
    )
    if reason := _shortage(speech, settings):
        write_problems(settings.out, problems)
        left_out = f". {settings.out / 'problems.csv'} lists what was left out"
        raise UserError(reason + left_out * any("left out" in each.problem for each in problems))
    seen = (each for name, own in by_person.items() if splits[name] != "test" for each in own)
    return RecognizerSet(
        speech=speech,
        people=people_table(list(people.values()), splits, own),
        seen_names=[name for each in seen for name in (each.person, each.name)],
        missing_words=missing,
        coverage=coverage,
        cache=cache,
        media_digests=digests,
    )


def _by_corpus(recordings: Sequence[Recording], paths: Sequence[Path]) -> list[list[Recording]]:
    """Each belongs to the narrowest path that holds it. Transcripts named in a row are one."""
    numbers: dict[Path, int] = {}
    count, follows_transcript = 0, False
    for path in paths:
        is_transcript = path.suffix.lower() == ".cha" and path.is_file()
        count += not (is_transcript and follows_transcript)
        numbers.setdefault(path.absolute(), count - 1)
        follows_transcript = is_transcript
    corpora: dict[int, list[Recording]] = {number: [] for number in numbers.values()}
    for each in recordings:
        source = each.source.absolute()
        corpora[next(numbers[p] for p in (source, *source.parents) if p in numbers)].append(each)
    return list(corpora.values())


def _shortage(speech: Speech, settings: TrainRecognizerSettings) -> str | None:
    if not speech.training[0] or not speech.validation:
        return "the first corpus needs usable speech of two people: to train and to validate on"
    minutes, least = [seconds_of(each) / 60 for each in speech.training], MIN_MINUTES[settings.kind]
    if settings.kind == "ctc" and sum(minutes) < least:
        return f"there are {sum(minutes):.1f} min of training speech: add some, to {least} at least"
    if settings.kind != "ctc" and min(minutes) < least:
        return (
            f"corpus {minutes.index(min(minutes)) + 1} has {min(minutes):.1f} min of training "
            f"speech, and the hybrid needs {least} in each (and hours to be good): add speech, "
            "put small corpora in one folder, or use --kind ctc"
        )
    return None
