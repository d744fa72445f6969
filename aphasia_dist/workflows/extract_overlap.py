"""The people of a corpus from whom its recognizer has learned, whose mismatch is too low."""

from collections.abc import Sequence
from itertools import compress

from aphasia_dist.acoustic.tuning import UNCHECKED, Tuning
from aphasia_dist.acoustic.units import read_units
from aphasia_dist.corpus.records import Recording
from aphasia_dist.posteriors.language_model import training_sentences
from aphasia_dist.posteriors.overlap import recordings_in_text
from aphasia_dist.posteriors.recognizer import Recognizer
from aphasia_dist.problems import Problem
from aphasia_dist.pronouncing.text import sentence_words
from aphasia_dist.settings.extract import ExtractSettings


def people_seen(
    settings: ExtractSettings,
    recognizer: Recognizer,
    recordings: Sequence[Recording],
    problems: list[Problem],
) -> set[str]:
    """Those from whom the language model or the network has learned."""
    in_text = _check_language_model(settings, recognizer, recordings, problems)
    return in_text | _check_tuning(recognizer, recordings, problems)


def _check_language_model(
    settings: ExtractSettings,
    recognizer: Recognizer,
    recordings: Sequence[Recording],
    problems: list[Problem],
) -> set[str]:
    """The people whose sentences are in `--lm-text`."""
    if not settings.lm_text:
        return set()
    if count := recognizer.language.unwritable_words:
        cause = f"{count} words have no spelling in the recognizer's units, and were left out"
        problems.append(Problem(str(settings.lm_text), None, cause))
    own = recognizer.checkpoint.has_phones and read_units(recognizer.checkpoint).pronouncer
    tokens = own.tokens if own else sentence_words
    found = recordings_in_text(recordings, training_sentences(settings.lm_text, tokens), tokens)
    for each in found:
        cause = f"sentences of '{each.name}' are in --lm-text, so its mismatch is too low to score"
        problems.append(Problem(str(each.source), None, cause))
    return {each.person for each in found}


def _check_tuning(
    recognizer: Recognizer, recordings: Sequence[Recording], problems: list[Problem]
) -> set[str]:
    """The people on whom the network was fine-tuned."""
    if not (tuning := Tuning.of(recognizer.checkpoint)):
        return set()
    seen = [tuning.has_seen(each.person, each.name) for each in recordings]
    if None in seen:
        problems.append(Problem(recognizer.checkpoint.name, None, UNCHECKED))
    found = list(compress(recordings, seen))
    for each in found:
        cause = f"the recognizer was tuned on '{each.person}', whose mismatch is too low to score"
        problems.append(Problem(str(each.source), None, cause))
    return {each.person for each in found}
