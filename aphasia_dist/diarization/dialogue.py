"""A bare recording as its voices' utterances: first for the recognizer, and then with roles."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from aphasia_dist.corpus.bare import EXAMINER, PARTICIPANT, with_spans
from aphasia_dist.corpus.names import utterance_id
from aphasia_dist.corpus.records import Recording
from aphasia_dist.diarization.job import Separation, Span
from aphasia_dist.diarization.participant import Choice, Voice, choose


def with_voices(recording: Recording, separation: Separation | None) -> Recording:
    """Every voice is to be heard, under its number. A single voice leaves the recording uncut."""
    if not separation or separation.voices < 2:
        return recording
    spans = _by_id(recording.name, separation)
    cut = with_spans(recording, [(id, span.start, span.end) for id, span in spans.items()])
    numbered = (replace(each, speaker=str(spans[each.id].voice)) for each in cut.utterances)
    return replace(cut, utterances=tuple(numbered))


@dataclass(frozen=True)
class Dialogue:
    separation: Separation
    spans: Mapping[str, Span]  # by utterance
    voices: list[Voice]
    choice: Choice | None  # None if the user named a voice that is not there

    @classmethod
    def of(
        cls, name: str, separation: Separation, texts: Mapping[str, str], named: str | None
    ) -> Dialogue:
        """`separation` has a voice. `texts` is what a recognizer heard in each utterance."""
        spans, voices = _by_id(name, separation), []
        for number in range(1, separation.voices + 1):
            own = {id: span for id, span in spans.items() if span.voice == number}
            words = [word for id in own for word in texts.get(id, "").split()]
            speech = sum(span.speech_seconds for span in own.values())
            pauses = sum(span.pause_seconds for span in own.values())
            voices.append(Voice(number, speech, pauses, len(words), sum(map(len, words))))
        is_absent = named and named.isdigit() and int(named) > len(voices)
        return cls(separation, spans, voices, None if is_absent else choose(voices, named))

    def code(self, voice: int) -> str:
        return PARTICIPANT if self.choice and voice == self.choice.voice else EXAMINER

    def with_roles(self, recording: Recording) -> Recording:
        codes = [self.code(self.spans[each.id].voice) for each in recording.utterances]
        cast = (
            replace(each, speaker=code, is_participant=code == PARTICIPANT)
            for each, code in zip(recording.utterances, codes, strict=True)
        )
        return replace(recording, utterances=tuple(cast))

    @property
    def doubt(self) -> str | None:
        """What the user should check by ear."""
        if not self.choice:
            found = f"{len(self.voices)} voice{'s' * (len(self.voices) > 1)}"
            return f"--participant names none of the {found} found (see --voices)"
        if self.choice.is_doubtful and not self.separation.is_close:
            return f"voice {self.choice.voice} may not be the participant (see --participant)"
        if self.separation.is_close and len(self.voices) > 1:
            return "the voices are much alike, and may be mixed up or one person's (see --voices)"
        return None


def _by_id(name: str, separation: Separation) -> dict[str, Span]:
    return {utterance_id(name, number): span for number, span in enumerate(separation.spans, 1)}
