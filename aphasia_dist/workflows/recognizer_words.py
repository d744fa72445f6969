"""The words of a phone recognizer's corpus that its lexicon lacks, and what goes with them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.problems import Problem
from aphasia_dist.pronouncing.pronouncer import Pronouncer
from aphasia_dist.reports.spreadsheets import write_csv

MISSING_WORDS = "missing_words.csv"


def missing_words(
    tokens: Mapping[str, Sequence[str]], pronouncer: Pronouncer, out: Path, problems: list[Problem]
) -> tuple[pl.DataFrame, float]:
    counts = Counter(token for each in tokens.values() for token in each)
    rows = [
        (token, count, " ".join(next(iter(pronouncer.pronunciations(token)), ())) or None)
        for token, count in counts.most_common()
        if not pronouncer.listed(token)
    ]
    schema = {"word": pl.String, "count": pl.Int64, "guess": pl.String}
    write_csv(out / MISSING_WORDS, table := pl.DataFrame(rows, schema, orient="row"))
    if rows:
        guessed = table["guess"].count()
        cause = f"the lexicon lacks {len(rows):,} words, of which {guessed:,} were given a guess"
        problems.append(Problem(str(out / MISSING_WORDS), None, cause))
    return table, 1 - int(table["count"].sum()) / max(counts.total(), 1)


def pronounceable(
    recording: Recording,
    tokens: Mapping[str, Sequence[str]],
    pronouncer: Pronouncer,
    problems: list[Problem],
) -> Recording:
    def is_usable(utterance: Utterance) -> bool:
        if utterance.has_unintelligible:
            cause = "has unintelligible speech"
        elif not tokens[utterance.id]:
            cause = "has no words"
        elif not all(map(pronouncer.pronunciations, tokens[utterance.id])):
            cause = f"has a word with no pronunciation (see {MISSING_WORDS})"
        else:
            return True
        cause = f"the utterance {cause}; left out"
        problems.append(Problem(str(recording.source), utterance.line, cause))
        return False

    kept = (each for each in recording.utterances if each.is_participant and is_usable(each))
    return replace(recording, utterances=tuple(kept))
