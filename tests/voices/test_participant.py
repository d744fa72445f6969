import pytest

from aphasia_dist.diarization.participant import Voice, choose
from aphasia_dist.problems import UserError
from aphasia_dist.settings.voices import VoiceSettings


def voices(*speakers):
    """From each one's seconds and letters a second."""
    return [
        Voice(number, seconds, 0, round(seconds * rate / 4), round(seconds * rate))
        for number, (seconds, rate) in enumerate(speakers, 1)
    ]


@pytest.mark.parametrize(
    ("speakers", "expected", "is_doubtful"),
    [
        ([(200, 14), (20, 4)], 2, False),  # severe and halting: the examiner speaks most
        ([(20, 4), (200, 14)], 1, False),
        ([(30, 13), (300, 14)], 2, False),  # fluent
        ([(2, 6), (120, 12)], 2, False),  # the examiner only says "okay"
        ([(60, 13), (55, 13)], 2, True),
        ([(3, 0), (60, 13)], 2, True),  # a cough, or a participant who finds no word
        ([(60, 14), (40, 6), (15, 13)], 2, False),
    ],
)
def test_the_participant_is_chosen_by_all_the_signs(speakers, expected, is_doubtful):
    choice = choose(voices(*speakers), None)
    assert (choice.voice, choice.is_doubtful) == (expected, is_doubtful)


def test_the_users_word_decides():
    found = voices((200, 14), (20, 4))
    assert [choose(found, word).voice for word in ("1", "most", "least")] == [1, 1, 2]
    settings = VoiceSettings(participant=[2, "a=b = Most"])
    assert (settings.participant_in("a=b"), settings.participant_in("c")) == ("most", "2")


@pytest.mark.parametrize("word", ["0", "3", "PAR", "visit=", "²"])
def test_a_voice_that_cannot_be_is_refused(word):
    with pytest.raises(UserError, match="--participant takes"):
        VoiceSettings(participant=word, voices=2)
