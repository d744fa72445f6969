import pytest

from aphasia_dist.posteriors.language_model import END, general_english
from aphasia_dist.pronouncing.pronouncer import LAUGHTER


def test_cmudict_has_39_phones_and_the_default_recognizer_s_words(english):
    assert (english.language, english.token_name, len(english.phones)) == ("eng", "word", 39)
    assert english.listed("the") == [("DH", "AH"), ("DH", "IY")]
    assert english.vocabulary() | {END: 1} == general_english(english.lexicon).successors[()]


def test_all_that_was_said_is_spoken(english, utterance):
    tier = (
        "&-um <the &+st> [//] &=laughs &=laughs ↫b↫boy's &=coughs xxx tebəl@u [: table] [* p:n] "
        "[=! laughs] 0is 3rd ice+cream ."
    )
    spoken = english.spoken(utterance(tier))
    assert " ".join(spoken) == "um the st- <laugh> b- boy's tebəl third ice cream"
    assert english.listed(LAUGHTER) == [(LAUGHTER,)]
    assert english.tokens("“Don’t,” I'd say: 21 'frog-like'") == (
        ["don't", "i'd", "say", "twenty", "one", "frog", "like"]
    )


@pytest.mark.parametrize(
    ("token", "phones"),
    [
        ("st-", "S T"),
        ("thr-", "TH R"),
        ("tʃɛlə", "CH EH L AH"),
        ("stepsister's", "S T EH P S IH S T ER Z"),
        ("porridge's", "P AO R AH JH IH Z"),
        ("blicking", "B L IH K IH NG"),
        ("naïve", "N AY IY V"),
    ],
)
def test_a_missing_word_is_guessed(english, token, phones):
    assert english.listed(token) == []
    assert english.pronunciations(token) == [tuple(phones.split())]


def test_another_script_has_no_guess(english):
    assert english.pronunciations("привет") == english.pronunciations("香港") == []


def test_a_user_s_arpabet_lexicon_has_cmudict_behind_it(from_lexicon, english):
    own = from_lexicon("TOMATO\tT AH0 M AA1 T OW2\nthe dh ah0\n")
    assert (own.language, own.phones) == ("eng", english.phones)
    assert own.pronunciations("tomato's") == [("T", "AH", "M", "AA", "T", "OW", "Z")]
    assert (own.listed("dog"), own.pronunciations("dog")) == ([], [("D", "AO", "G")])


def test_english_is_the_same_from_its_stored_lexicon(from_lexicon, english):
    again = from_lexicon(english.lexicon_text(), english.language)
    assert (again.lexicon, again.vocabulary()) == (english.lexicon, english.vocabulary())
