import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aphasia_dist.posteriors.language_model import read_language_model, training_sentences
from aphasia_dist.pronouncing.jyutping import CONSONANTS, VOWELS
from aphasia_dist.pronouncing.languages import guess_language


def test_the_paper_s_32_phones_tell_all_syllables_apart(cantonese):
    assert (len(set(VOWELS)), len(set(CONSONANTS))) == (13, 19)
    assert cantonese.phones == tuple(sorted(VOWELS + CONSONANTS))
    syllables = cantonese.vocabulary()
    assert len({cantonese.listed(each)[0] for each in syllables}) == len(syllables) > 600
    said = [" ".join(cantonese.listed(each)[0]) for each in ("gwong", "sik", "heoi", "ng", "ngaai")]
    assert said == ["gw o ng", "s ih k", "h eo yu", "ng", "ng aa i"]


@pytest.mark.parametrize(
    "text",
    [
        "我行去銀行。",
        "我 行 去 銀 行",
        "ngo5 haang4 heoi3 ngan4hong4",
        "我Haang4ｈｅｏｉ３銀行",
        "ngo haang heoi ngan hong",
    ],
)
def test_characters_and_jyutping_give_the_same_syllables(cantonese, text):
    assert cantonese.tokens(text) == ["ngo", "haang", "heoi", "ngan", "hong"]


def test_chat_with_fillers_laughter_and_english(cantonese, utterance):
    tier = "&-e6 個 &+si1 [/] 先生 &=laughs go@s 啲 dealer pem1@n [: 杯] [* n:k] xxx ."
    spoken = cantonese.spoken(utterance(tier, "yue, eng"))
    assert " ".join(spoken) == "e go si sin saang <laugh> go@s di dealer pem"
    assert [each for each in spoken if not cantonese.pronunciations(each)] == ["go@s", "dealer"]


def test_a_syllable_that_no_word_has_is_guessed(cantonese, from_lexicon):
    again = from_lexicon(cantonese.lexicon_text(), "yue")
    assert (again.lexicon, again.token_name) == (cantonese.lexicon, "syllable")
    for each in (cantonese, again):
        assert (each.listed("fyun"), each.pronunciations("fyun")) == ([], [("f", "yu", "n")])


def test_text_in_characters_gives_a_bigram_of_syllables(tmp_path, cantonese):
    (tmp_path / "text").write_text("香港人。")
    assert read_language_model(tmp_path / "text", cantonese.tokens).words == [
        "gong",
        "hoeng",
        "jan",
    ]
    assert training_sentences(tmp_path / "text", cantonese.tokens) == {"hoeng gong jan"}


def test_a_user_s_own_phones_for_syllables(from_lexicon):
    own = from_lexicon("ngo5 ŋ ɔː\nngo4 ŋ ɔː\ndei6 t ei\n", "yue")
    assert [own.pronunciations(each) for each in own.tokens("我哋去")] == (
        [[("ŋ", "ɔː")], [("t", "ei")], []]
    )


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="eSpeak NG is not installed")
def test_the_synthetic_corpus_is_timed_and_listed(tmp_path, cantonese, read_utterances):
    script = Path(__file__).parents[2] / "examples" / "make_cantonese.py"
    subprocess.run([sys.executable, script, tmp_path, "--people=2", "--minutes=1"], check=True)
    utterances = read_utterances(tmp_path)
    assert len(utterances) > 6
    for each in utterances:
        spoken = cantonese.spoken(each)
        assert all(map(cantonese.listed, spoken))
        assert 1.5 < len(spoken) / (each.end - each.start) < 7


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("他们在看电视，我没有去", None),
        ("這是他的車，我們很喜歡，跟他沒有關係", None),
        ("佢哋喺度睇電視，不過我冇去", "yue"),
    ],
)
def test_mandarin_is_not_taken_for_cantonese(text, language):
    assert guess_language([text]) == language


def test_real_cantonese_is_not_taken_for_mandarin(shared):
    texts = [path.read_text() for path in (shared / "data/cantonese").glob("*.txt")]
    assert [guess_language([text]) for text in texts] == ["yue"] * 5
