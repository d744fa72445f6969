"""Recordings that come without a transcript."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from aphasia_dist.corpus.records import Recording, Utterance

PARTICIPANT, EXAMINER = "PAR", "INV"


def bare_recording(path: Path, name: str) -> Recording:
    """It has no utterances until its audio is cut by voice activity."""
    return Recording(name=name, person=name, source=path, media=path, utterances=())


def with_spans(recording: Recording, spans: Iterable[tuple[str, float, float]]) -> Recording:
    """A bare recording with an utterance for each id, start and end."""
    found = (
        Utterance(
            id=id,
            line=0,
            speaker=PARTICIPANT,
            is_participant=True,
            text="",
            target="",
            start=start,
            end=end,
        )
        for id, start, end in spans
    )
    return replace(recording, utterances=tuple(found))
