from itertools import product

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aphasia_dist.corpus.languages import iso_code
from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing import frequencies
from aphasia_dist.pronouncing.languages import guess_language, pronouncer_for

# An invented language, in which `c` is /s/ before `i`, `x` is two phones and `h` is silent.
ONSETS = {"p": "p", "t": "t", "m": "m", "c": "k", "x": "k s", "h": ""}
SYLLABLES = {c + v: f"{'s' if c + v == 'ci' else ONSETS[c]} {v}" for c in ONSETS for v in "aiu"}
WORDS = {
    a + b: tuple(f"{SYLLABLES[a]} {SYLLABLES[b]}".split()) for a, b in product(SYLLABLES, repeat=2)
}


def written(row, head="", between=" "):
    return head + "".join(row.format(w, between.join(p), w.upper()) for w, p in WORDS.items())


@pytest.mark.parametrize(
    "content",
    [
        written("{0} {1}\n"),
        written("{2}\t{1}\r\n\r\n", "\ufeff"),
        written("{0},{1},,\n", between=","),
        written('"{0}";"{1}"\n', "Our words;\n;\nWord;Pronunciation\n"),
        written('7,"{1}",{0},"rare, old"\n', "id,IPA,word,note\n"),
        written("{0} {1}\n", "Lexicon of the clinic\nversion 2\n"),
        written("{0} {1}\n", "word phones\n"),
        written("{0} 0.5 {1}\n", "!SIL 1.0 SIL\n<UNK> 1.0 SPN\n[noise] 1.0 NSN\n"),
        written("{0}\t1\t{1}\n"),
        written("{0}\t0.99\t0.1\t1.0\t1.0\t{1}\n"),
        written("{0}\t/ˈ{1}/\n", "pa ta\tp a t a\n"),
        written("{0} {1}1\n{0}(2) {1}_55 # the same but for its tone\n"),
        written("{0} {1} 3\n"),
    ],
    ids=range(13),
)
def test_a_lexicon_is_read_however_it_was_saved(from_lexicon, content):
    assert from_lexicon(content).lexicon == {word: [way] for word, way in WORDS.items()}


def test_x_sampa_keeps_its_case_digits_and_signs(from_lexicon):
    pronouncer = from_lexicon('schön\t"S 2: n\ndas\td a s\nBär\tb E: 6\nbitte\tb I t @\n', "de")
    assert " ".join(pronouncer.phones) == "2: 6 @ E: I S a b d n s t"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pa p a\nta\n", "lexicon:2: a word needs its units"),
        ("pa p a\nté t e\n".encode("cp1252"), "lexicon:2: .*save the file as UTF-8"),
        ("pa\tp a, b a\n", "lexicon:1: more than a word and its units"),
        ("ta t a\nma m a\npa p a, b a\n", "lexicon:3: more than a word and its units"),
        ("pa p a\nbanana bəˈnɑnə\n", "lexicon:2: 'bənɑnə' is no phone"),
        ("cats\tkæts\ndog\tdɔg\n", "lexicon:1: put spaces between"),
        ("pa p a\nta t #1 a\nma m <eps>\n", "lexicon:3: '<eps>' is no phone"),
        ("<unk> SPN\n", "no words"),
        ("".join(f"w{i} a {chr(0x4E00 + i)}\n" for i in range(200)), "201 phones, over the limit"),
        ("".join(f"w{i} AH0 B\n" for i in range(30)) + "a QQ", "lexicon:31: 'QQ' is not ARPAbet"),
    ],
    ids=range(10),
)
def test_a_bad_lexicon_is_refused(from_lexicon, content, message):
    with pytest.raises(UserError, match=message):
        from_lexicon(content)


def test_spelling_rules_are_learnt_from_the_lexicon(from_lexicon):
    pronouncer = from_lexicon(written("{0} {1}\n"))
    assert pronouncer.listed("cihaxúca") == []
    assert pronouncer.pronunciations("cihaxúca") == [tuple("siaksuka")]
    assert pronouncer.pronunciations("paza") == pronouncer.pronunciations("pa" * 30) == []


def test_words_are_cut_as_the_lexicon_has_them(from_lexicon):
    french = from_lexicon("peut-être p ø t ɛ t ʁ\nde d ə\nla l a\nzzyzzx z i\n", "fr")
    assert french.tokens("« Peut-être », dit-il: 12") == ["peut-être", "dit", "il", "douze"]
    chances = french.vocabulary()
    assert chances["de"] > 100 * chances["zzyzzx"] > 0
    assert sum(chances.values()) == pytest.approx(1)
    mandarin = from_lexicon("中国 zh ong1 g uo2\n中 zh ong1\n人 r en2\n", "cmn")
    assert mandarin.tokens("我们中国人，OK") == ["我们", "中国", "人", "ok"]


def test_the_vocabulary_has_a_limit(from_lexicon, monkeypatch):
    monkeypatch.setattr(frequencies, "MAX_WORDS", 10)
    assert list(from_lexicon(written("{0} {1}\n")).vocabulary().values()) == [0.1] * 10


NAMES = st.sampled_from(["a", "a1", "aa3", "AA1", "b", "S", "2:", "1", "ˈə", "0.5", "/t", "sil"])
HEADS = st.sampled_from(["a", "B(2)", "word", "ngo5", "ngo", "é-'", "<s>", "1"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(
    st.lists(st.tuples(HEADS, st.lists(NAMES, min_size=2, max_size=4)), min_size=1, max_size=6),
    st.sampled_from([None, "eng", "yue", "fra"]),
)
def test_a_stored_lexicon_gives_the_same_pronouncer(from_lexicon, rows, language):
    try:
        first = from_lexicon("".join(f"{w} {' '.join(names)}\n" for w, names in rows), language)
    except UserError:
        return
    again = from_lexicon(first.lexicon_text(), first.language)
    assert (type(again), again.language) == (type(first), first.language)
    assert (again.phones, again.lexicon) == (first.phones, first.lexicon)


def test_languages_by_any_code():
    codes = ["en", "ENG", "en-GB", "yue", "zho-yue", "zh_yue", "ger", "und", None]
    assert list(map(iso_code, codes)) == [*["eng"] * 3, *["yue"] * 3, "deu", "", ""]
    with pytest.raises(UserError, match="for 'fra', give a --lexicon"):
        pronouncer_for("fr", None)
    with pytest.raises(UserError, match="no language code"):
        pronouncer_for("Cantonese!", None)


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["我知你好鍾意車", "個 dealer"], "yue"),
        (["ngo5 dei6", "hoeng1gong2"], "yue"),
        (["ngo dei heoi hoeng gong"] * 5, "yue"),
        (["so we go"], None),
        (["ni3 hao3 xie4 xie4 ma1"], None),
        (["日本語の新聞"], None),
        ([], None),
    ],
)
def test_cantonese_is_told_from_its_script(texts, language):
    assert guess_language(texts) == language
