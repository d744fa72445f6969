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
        if is_own:  # the time after another's turn is no pause
            own.append(stretch if follows_own else replace(stretch, pause_before=None))
        follows_own = is_own
    return replace(speech, stretches=own), dialogue
