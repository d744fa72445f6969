"""The figures of docs/lexicons.md, which `pytest -s` prints."""

import re
from collections import Counter
from pathlib import Path

import pytest
from rapidfuzz.distance.Levenshtein import distance

from aphasia_dist.pronouncing.english import EnglishPronouncer

pytestmark = pytest.mark.slow


def coverage(name, pronouncer, tokens):
    counts = Counter(tokens)
    missing = Counter({each: n for each, n in counts.items() if not pronouncer.listed(each)})
    unsaid = sum(n for each, n in missing.items() if not pronouncer.pronunciations(each))
    latin = sum(n for each, n in missing.items() if each.isascii())
    listed = 1 - missing.total() / counts.total()
    print(f"\n{name}: {listed:.2%} of {counts.total()} listed; {missing.total()} missing", end="")
    print(f" ({latin} in Latin letters), {unsaid} with no guess")
    return listed, unsaid


def test_guesses_for_words_held_out_of_cmudict(english):
    held_out = set(sorted(english.lexicon)[32::50])
    rest = {word: ways for word, ways in english.lexicon.items() if word not in held_out}
    pronouncer = EnglishPronouncer(rest, dictionary=rest)
    scores = [
        min((distance(way, pronouncer.guess(word)), len(way)) for way in english.listed(word))
        for word in held_out
    ]
    errors, lengths = zip(*scores, strict=True)
    phone_error, word_error = sum(errors) / sum(lengths), sum(map(bool, errors)) / len(errors)
    print(f"\n{len(errors)} words: {phone_error:.1%} of phones, {word_error:.1%} of words wrong")
    assert phone_error < 0.07


@pytest.mark.parametrize("name", ["librispeech", "speechocean"])
def test_english_corpora(shared, english, read_utterances, name):
    utterances = read_utterances(shared / "data" / name / "utterances.csv")
    listed, unsaid = coverage(name, english, (t for u in utterances for t in english.spoken(u)))
    assert listed > 0.98 and not unsaid


def test_cantonese_transcripts(shared, cantonese):
    text = "".join(path.read_text() for path in (shared / "data/cantonese").glob("*.txt"))
    tokens = cantonese.tokens(re.sub(r"(?m)^\w+:", "", text))
    assert coverage("cantonese", cantonese, tokens)[0] > 0.97


def test_cantonese_that_pycantonese_takes_no_readings_from(cantonese):
    from pycantonese.data.common_voice import SENTS

    assert coverage("Common Voice", cantonese, cantonese.tokens(" ".join(SENTS)))[0] > 0.99


def test_hkcancor_s_chat_against_its_own_jyutping(cantonese, read_utterances):
    import pycantonese

    utterances = read_utterances(Path(pycantonese.__file__).parent / "data" / "hkcancor")
    spoken = list(map(cantonese.spoken, utterances))
    coverage("HKCanCor", cantonese, (token for each in spoken for token in each))
    pairs = [
        (tokens, re.findall(r"([a-z]+)[1-6](?!\w*\|)", each.tiers.mor or ""))
        for each, tokens in zip(utterances, spoken, strict=True)
        if all(map(cantonese.listed, tokens))
    ]
    error = sum(distance(*pair) for pair in pairs) / sum(len(given) for _, given in pairs)
    print(f"{len(utterances)} utterances: {error:.1%} of syllables differ from the transcribers'")
    assert error < 0.05
