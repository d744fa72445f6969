import contextlib

import pylangacq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aphasia_dist.corpus.main_tier import MalformedTier, parse_main_tier


@pytest.mark.parametrize(
    ("tier", "said", "meant"),
    [
        ("&-um &+fr &~gah the &=laughs boy &*INV:yeah .", "um fr gah the boy", "the boy"),
        ("<I want> [/-] he left .", "i want he left", "he left"),
        ("<the <big> [/] big cat> [///] a dog", "the big big cat a dog", "a dog"),
        ("<go on> [x 2] now", "go on go on now", "go on now"),
        ("bɑk@u [: ball] [/] ball", "bɑk ball", "ball"),
        ("bɑk@u [/] [: ball] ball", "bɑk ball", "ball"),
        ("“&-um hello” ⌈&=laughs⌉ °0the ⌊2&+b 00is", "um hello b", "hello"),
        ("“go home” [/] “go home” he said", "go home go home he said", "go home he said"),
        ("the (.) [/] the , [//] a dog", "the the a dog", "a dog"),
        ("3.5 or 0.5 at 10:30 xx", *["3.5 or 0.5 at 10:30"] * 2),
        ("gonna [: going to] 0the door [:: window]", "gonna door", "going to window"),
        ("the flʌp@u [: x@n] [* n:uk]", "the flʌp", "the"),
        ("+< (be)cause do(n't) (1.5) (..) +...", "cause do", "because don't"),
        ("ice+cream , you_know ‡ merry-go-round", *["ice cream you know merry-go-round"] * 2),
        ("⌈2 no:: ⌉2 ↑de^finitely “yes”. ΫyawnΫ", *["no definitely yes yawn"] * 2),
        ("↫s-s↫soup", "s s soup", "soup"),
        ("[- fra] cafe\u0301 [= a <note>] it’s हिंदी [^ aside]", *["café it's हिंदी"] * 2),
        ("well [e] yes", "well yes", "yes"),
    ],
)
def test_said_and_meant(tier, said, meant):
    parsed = parse_main_tier(tier)
    assert (" ".join(parsed.said), " ".join(parsed.meant)) == (said, meant)


def test_error_codes_land_on_their_words_and_groups():
    parsed = parse_main_tier(
        "&-um tebəl@u [* p:n] [: table] <he are> [: they are] [* s:r] [* m:a] 0the [*] . [+ gram]"
    )
    assert [(e.code, parsed.said[e.first : e.stop], e.target) for e in parsed.errors] == [
        ("p:n", ["tebəl"], "table"),
        ("s:r", ["he", "are"], "they are"),
        ("m:a", ["he", "are"], "they are"),
        ("", [], None),
    ]
    assert parsed.postcodes == ["gram"]


def test_an_explanation_is_an_errors_target_and_replaces_no_word():
    parsed = parse_main_tier("the door [= window] [* s:r] here [= points] .")
    assert parsed.meant == ["the", "door", "here"]
    assert [(each.code, each.target) for each in parsed.errors] == [("s:r", "window")]


def test_unintelligible_words_are_flagged_and_not_spelled():
    assert parse_main_tier("a xxx b").has_unintelligible
    assert parse_main_tier("yyy www").said == []
    assert not parse_main_tier("a b").has_unintelligible


@pytest.mark.parametrize(
    ("tier", "cause"),
    [
        ("<secret [/] a", "'<' is never closed"),
        ("secret> a", "'>' closes nothing"),
        ("secret [: a", r"'\[' is never closed"),
        ("secret ] a", "closes nothing"),
        ("[/] secret", "follows no word"),
        ("secret [////]", "retracing"),
        ("secret [x many]", "repetition"),
        ("secret . \x15100_2", "bullet is never closed"),
        ("secret . \x15a_b\x15", "start_end"),
        ("secret . 100_200", "lost its bullet"),
        ("secret [x 999999]", "limit"),
        ("<<<secret> [x 50]> [x 50]> [x 50]", "limit"),
        pytest.param("<" * 10_000, "nested", id="deep"),
        pytest.param("secret " * 10_000, "limit", id="long"),
    ],
)
def test_a_broken_tier_is_refused_without_quoting_it(tier, cause):
    with pytest.raises(MalformedTier, match=cause) as caught:
        parse_main_tier(tier)
    assert "secret" not in str(caught.value)


WORDS = st.sampled_from(["the", "boy", "ball", "kicked", "it's"])
PHRASES = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)
ITEMS = st.one_of(
    WORDS,
    st.sampled_from(["&-um", "&+fr", "&=laughs", "(.)", "0the", "(be)cause", "no [x 3]"]),
    st.builds("bɑk@u [: {}] [* p:n]".format, WORDS),
    st.builds("<{}> [{}] so".format, PHRASES, st.sampled_from(["/", "//", "///", "/-"])),
)


@given(st.lists(ITEMS, max_size=8))
def test_pylangacq_agrees_on_well_formed_tiers(items):
    tier = " ".join(["and", *items, "."])
    (oracle,) = pylangacq.CHAT.from_strs([f"*PAR:\t{tier}\n"], parallel=False).utterances()
    parsed = parse_main_tier(tier)
    assert [*parsed.meant, "."] == [token.word for token in oracle.tokens]
    assert [*parsed.said, "."] == oracle.audible.replace("&=laughs", "").split()


SCRAPS = [*"<>[]()&+@_:*0 \x15↫é", "[/]", "[x 2]", "[: b]", "[* p]", "word", "1_2", "xxx"]


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=20).map("".join))
def test_any_text_is_parsed_or_refused(tier):
    with contextlib.suppress(MalformedTier):
        parsed = parse_main_tier(tier)
        assert " ".join(parsed.said).split() == parsed.said
        assert all(0 <= each.first <= each.stop <= len(parsed.said) for each in parsed.errors)
