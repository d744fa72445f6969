"""The participant's part of a bare recording, of which every voice has been recognized."""

from dataclasses import replace

from aphasia_dist.corpus.bare import PARTICIPANT
from aphasia_dist.diarization.dialogue import Dialogue
from aphasia_dist.diarization.job import Separation
from aphasia_dist.severity.speech import Speech


def participant_speech(
    name: str, speech: Speech, separation: Separation | None, named: str | None
) -> tuple[Speech, Dialogue | None]:
    """Without a separation, all of it. `named` is the user's word for the participant's voice."""
    if not separation or not separation.voices:
        return speech, None
    texts = {each.id: " ".join(word.word for word in each.grams.words) for each in speech.stretches}
    dialogue = Dialogue.of(name, separation, texts, named)
    own, follows_own = [], False
    for stretch in speech.stretches:
        is_own = dialogue.code(dialogue.spans[stretch.id].voice) == PARTICIPANT
        if is_own:
            # Another's turn is cut out, and the margins on its two sides meet as one pause. With
            # no pause there, a participant who is often interrupted would pass for more fluent.
            own.append(stretch if follows_own else replace(stretch, pause_before=0.0))
        follows_own = is_own
    own[:1] = [replace(first, pause_before=None) for first in own[:1]]
    return replace(speech, stretches=own), dialogue
