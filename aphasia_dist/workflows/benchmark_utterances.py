"""The utterances on which all models are compared, and each model's scores on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from aphasia_dist.corpus.bands import band_of
from aphasia_dist.corpus.languages import iso_code
from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.corpus.verbatim import verbatim
from aphasia_dist.metrics.alignment import MAX_WORDS
from aphasia_dist.metrics.rates import by_utterance
from aphasia_dist.metrics.references import Reference, heard_words
from aphasia_dist.metrics.scoring import score
from aphasia_dist.problems import Problem
from aphasia_dist.workflows.benchmark_hypotheses import Hypotheses

_DETAILS = pl.Schema(
    dict.fromkeys(["id", "reference", "person", "recording", "speaker", "task"], pl.String())
    | dict.fromkeys(["band", "aphasia_type", "media"], pl.String())
    | dict.fromkeys(["aq", "start", "end"], pl.Float64())
)
_HEARD = pl.Schema({"model": pl.String(), "hypothesis": pl.String(), "missing": pl.Boolean()})
_TOO_LONG = f"is over the limit of {MAX_WORDS:,} words"


@dataclass(frozen=True, slots=True)
class Spoken:
    recording: Recording
    utterance: Utterance
    reference: Reference

    def problem(self, cause: str) -> Problem:
        return Problem(str(self.recording.source), self.utterance.line, cause)

    def details(self) -> tuple[str | float | None, ...]:
        recording, each = self.recording, self.utterance
        # With `--tier`, the examiner must not pass for the participant.
        person = recording.person if each.is_participant else f"{recording.person}/{each.speaker}"
        aq = recording.aq if each.is_participant else None
        kind = "control" if recording.is_control else recording.aphasia_type
        return (
            *(each.id, each.text, person, recording.name, each.speaker, each.task),
            None if aq is None else band_of(aq),
            kind if each.is_participant else None,
            str(recording.media.absolute()) if recording.media else None,
            *(aq, each.start, each.end),
        )


def spoken_utterances(
    recordings: Sequence[Recording], ids: set[str], language: str | None, problems: list[Problem]
) -> list[Spoken]:
    """Those of `ids`. `language` is that of the recordings that name none."""
    found = []
    for recording, each in verbatim(recordings):
        if each.id in ids:
            languages = recording.languages or ([iso_code(language)] if language else [])
            spoken = Spoken(recording, each, Reference.of(each.text, each.errors, languages))
            if len(spoken.reference.words) > MAX_WORDS:
                problems.append(spoken.problem(f"the utterance {_TOO_LONG}; left out"))
            else:
                found.append(spoken)
    return sorted(found, key=_place)


def _place(spoken: Spoken) -> tuple[str, float, str]:
    """An order that no sorting of a corpus's table changes."""
    recording, each = spoken.recording, spoken.utterance
    return recording.name, each.line if recording.is_chat else each.start or 0, each.id


def scored(
    spoken: Sequence[Spoken], models: Sequence[Hypotheses], problems: list[Problem]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each model and utterance, and one for each model and coded paraphasia."""
    pairs, rows = [], []
    for model in models:
        for each, (text, words) in zip(spoken, _heard(spoken, model, problems), strict=True):
            pairs.append((each.reference, words))
            rows.append((model.model, text or "", text is None))
    details = pl.DataFrame([each.details() for each in spoken], _DETAILS, orient="row")
    details = pl.concat([details] * len(models)).hstack(pl.DataFrame(rows, _HEARD, orient="row"))
    counts, paraphasias = score(pairs)
    owners = details.select("id", "model", "person", "task", "band", "aphasia_type")
    return (
        details.hstack(by_utterance(counts)),
        owners[paraphasias["pair"]].hstack(paraphasias.drop("pair")),
    )


def _heard(
    spoken: Sequence[Spoken], model: Hypotheses, problems: list[Problem]
) -> Iterator[tuple[str | None, list[str]]]:
    for each in spoken:
        text = model.texts.get(each.utterance.id)
        words = heard_words(text or "", each.reference.languages)
        if text is None or len(words) > MAX_WORDS:
            fault = "is missing" if text is None else _TOO_LONG
            cause = f"the hypothesis of '{model.model}' for '{each.utterance.id}' {fault}"
            problems.append(each.problem(f"{cause}; its words count as deleted"))
            text, words = None, []
        yield text, words
