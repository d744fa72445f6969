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
_KANA_OR_HANGUL = re.compile("[\u3040-\u30ff\uac00-\ud7af]")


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
    """Whether most of `text` is Chinese characters or Jyutping with tones."""
    words = re.findall(rf"[{CHARACTERS}]|[^\W{CHARACTERS}]+", text.lower())
    characters = len(re.findall(f"[{CHARACTERS}]", text))
    if len(_KANA_OR_HANGUL.findall(text)) > characters / 10:
        return False
    return 2 * (characters + sum(bool(without_tones(word)) for word in words)) > len(words)
