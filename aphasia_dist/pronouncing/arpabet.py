"""CMUdict's 39 phones, and the IPA in which transcribers write English non-words."""

import re

# Each phone with the sounds that are nearest to it.
_SOUNDS = {
    "AA": "ɑ ɒ a", "AE": "æ", "AH": "ə ʌ ɐ ɘ ɵ ɤ", "AO": "ɔ", "AW": "aʊ ɑʊ", "AY": "aɪ ɑɪ",
    "EH": "ɛ", "ER": "ɚ ɝ ɜ ɜr ɜɹ ɝr ɝɹ ər əɹ ø œ", "EY": "eɪ e", "IH": "ɪ ɨ ᵻ ʏ", "IY": "i",
    "OW": "oʊ əʊ o", "OY": "ɔɪ oɪ", "UH": "ʊ", "UW": "u ʉ ɯ",
    "B": "b", "CH": "tʃ ʧ", "D": "d ɾ ɖ", "DH": "ð", "F": "f ɸ", "G": "g ɡ ɣ", "HH": "h ɦ χ x",
    "JH": "dʒ ʤ", "K": "k c q", "L": "l ɫ ɬ ɭ", "M": "m ɱ", "N": "n ɲ ɳ", "NG": "ŋ", "P": "p",
    "R": "r ɹ ɻ ʁ ʀ", "S": "s", "SH": "ʃ ʂ ɕ", "T": "t", "TH": "θ", "V": "v β ʋ", "W": "w ʍ",
    "Y": "j ʎ y", "Z": "z", "ZH": "ʒ ʐ ʑ",
}  # fmt: skip
ARPABET = frozenset(_SOUNDS)

_PHONE = {sound: phone for phone, sounds in _SOUNDS.items() for sound in sounds.split()}
_SOUND = re.compile("|".join(sorted(_PHONE, key=len, reverse=True)))
_SPELLINGS = {"sh": "ʃ", "ch": "ʧ", "th": "θ", "ph": "f", "wh": "w", "wr": "r", "kn": "n", "j": "ʤ"}
_UNHEARD = re.compile("[ʔʕːˑʰʷʲ˞ˈˌ'-]")


def from_ipa(word: str) -> tuple[str, ...]:
    """`tebəl` as T EY B AH L. Nothing for a word in plain letters, or with others than IPA's."""
    return () if word.isascii() else _phones(word)


def from_consonants(letters: str) -> tuple[str, ...]:
    """The sounds with which a word of these first letters starts."""
    single = re.sub(r"(.)\1+", r"\1", letters)
    return _phones(re.sub("|".join(_SPELLINGS), lambda match: _SPELLINGS[match[0]], single))


def _phones(ipa: str) -> tuple[str, ...]:
    sounds = _UNHEARD.sub("", ipa)
    return () if _SOUND.sub("", sounds) else tuple(map(_PHONE.__getitem__, _SOUND.findall(sounds)))
