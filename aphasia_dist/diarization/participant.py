"""Which of the voices is the participant's.

No one sign will do. A person with fluent aphasia speaks most; one with severe Broca's aphasia
speaks less than the examiner, but far more slowly. So the signs are added up, as log odds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

# Set by reasoning, since no recordings of aphasia were at hand to fit them to.
SLOWNESS_WEIGHT = 7.0  # for the logarithm of the rate: a third slower outweighs 15 times the speech
SPEECH_WEIGHT = 1.0  # for the logarithm of the seconds
OPENING_WEIGHT = -0.7  # the examiner usually speaks first
MAX_SLOWNESS = 1.0  # from the recording's mean; beyond it the recognizer is missing words
RATE_SECONDS = 2.0  # a rate from this little speech counts half: "okay" and "mm" are slow
SURE_MARGIN = 1.5
MIN_LETTERS = 5

SLOWER, MOST, NOT_FIRST = "speaks more slowly", "speaks most", "does not speak first"


@dataclass(frozen=True)
class Voice:
    number: int
    speech_seconds: float
    pause_seconds: float
    words: int
    letters: int  # steadier than words, which a recognizer splits and joins

    @property
    def letters_per_second(self) -> float:
        return self.letters / (self.speech_seconds + self.pause_seconds)


@dataclass(frozen=True)
class Choice:
    voice: int
    reason: str
    is_doubtful: bool = False


def choose(voices: Sequence[Voice], named: str | None) -> Choice:
    """`named` is the user's word: most, least or a number, which must be a voice's."""
    by_speech = sorted(voices, key=lambda each: each.speech_seconds)
    if named:
        by_word = {"least": by_speech[0].number, "most": by_speech[-1].number}
        return Choice(by_word.get(named) or int(named), "named by --participant")
    if len(voices) == 1:
        return Choice(voices[0].number, "the only voice")
    worded = [each for each in voices if each.letters >= MIN_LETTERS and each.speech_seconds]
    if len(worded) < 2:  # the other may be a noise, or a participant who finds no word
        return Choice((worded or by_speech)[-1].number, "no other voice says words", True)
    log_rates = [math.log(each.letters_per_second) for each in worded]
    mean = fmean(log_rates, [each.speech_seconds for each in worded])
    best, second, *_ = sorted(worded, key=lambda each: -sum(_signs(each, mean).values()))
    leads = {sign: odds - _signs(second, mean)[sign] for sign, odds in _signs(best, mean).items()}
    reasons = [sign for sign in sorted(leads, key=lambda sign: -leads[sign]) if leads[sign] > 0]
    if best is not by_speech[-1]:
        reasons = [each for each in reasons if each != MOST]
    is_doubtful = sum(leads.values()) < SURE_MARGIN
    return Choice(best.number, ", ".join(reasons) or "the likeliest", is_doubtful)


def _signs(voice: Voice, mean_log_rate: float) -> dict[str, float]:
    slowness = mean_log_rate - math.log(voice.letters_per_second)
    trust = voice.speech_seconds / (voice.speech_seconds + RATE_SECONDS)
    return {
        SLOWER: SLOWNESS_WEIGHT * trust * max(min(slowness, MAX_SLOWNESS), -MAX_SLOWNESS),
        MOST: SPEECH_WEIGHT * math.log(voice.speech_seconds),
        NOT_FIRST: OPENING_WEIGHT * (voice.number == 1),
    }
