"""Cantonese syllables in Jyutping, and their 32 phones."""

import re

# The paper counts 13 vowels and 19 consonants. The consonants are the 19 initials.
CONSONANTS = tuple("b p m f d t n l g k ng h gw kw w z c s j".split())  # noqa: SIM905
VOWELS = tuple("aa a e eh i ih o oh u uh oe eo yu".split())  # noqa: SIM905

# Four vowels are short and of another quality in these finals, which Jyutping does not show.
_FINALS = {
    "ei": ("eh", "i"),
    "ou": ("oh", "u"),
    "ing": ("ih", "ng"),
    "ik": ("ih", "k"),
    "ung": ("uh", "ng"),
    "uk": ("uh", "k"),
    "eoi": ("eo", "yu"),
}
_SYLLABLE = (
    rf"(?:({'|'.join(CONSONANTS)})?(aa|oe|eo|yu|[aeiou])(ng|[iuptkmn])?"
    r"|(h)?(m|ng))"  # a nasal alone is a syllable
)
_TONELESS = re.compile(_SYLLABLE)
_WITH_TONES = re.compile(rf"(?:{_SYLLABLE}[1-6])+")

CHARACTERS = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KANA = re.compile("[\u3040-\u30ff]")
# The commonest grammatical words, which the two languages write with different characters.
_OF_CANTONESE = re.compile("[嘅咗喺佢唔係啲冇哋嘢嚟咁噉嗰乜咩睇]")
_OF_MANDARIN = re.compile("[的了在他她不是些沒没們们這这那麼么嗎吗很]")
MIN_SHARE = 0.75  # about half of Mandarin's pinyin is Jyutping too
MIN_TONELESS_WORDS = 20  # "so we go" is Jyutping too


def is_syllable(token: str) -> bool:
    return bool(_TONELESS.fullmatch(token))


def syllable_phones(syllable: str) -> tuple[str, ...]:
    """Empty unless `syllable` is well formed and has no tone."""
    if not (match := _TONELESS.fullmatch(syllable)):
        return ()
    initial, vowel, coda, *nasal = match.groups("")
    return tuple(filter(None, (initial, *_FINALS.get(vowel + coda, (vowel, coda)), *nasal)))


def without_tones(word: str) -> list[str]:
    """`hoeng1gong2` as `hoeng` and `gong`. Empty for what is not Jyutping with tones."""
    return re.split(r"\d", word)[:-1] if _WITH_TONES.fullmatch(word) else []


def is_cantonese(text: str) -> bool:
    """Whether nearly all of `text` is Chinese characters or Jyutping, and it is not Mandarin."""
    if len(_KANA.findall(text)) > len(text) / 20:
        return False
    if len(_OF_MANDARIN.findall(text)) > len(_OF_CANTONESE.findall(text)):
        return False
    words = re.findall(rf"[{CHARACTERS}]|[^\W{CHARACTERS}]+", text.lower())
    found = len(re.findall(f"[{CHARACTERS}]", text)) + sum(map(bool, map(without_tones, words)))
    if len(words) >= MIN_TONELESS_WORDS:
        found += sum(map(is_syllable, words))
    return found > MIN_SHARE * len(words)
