"""Whole numbers in digits, as a language's words."""

import re

import langcodes
from num2words import CONVERTER_CLASSES, num2words

_NUMBER = re.compile(r"(0|[1-9][0-9]{0,8})(st|nd|rd|th)?")


def spelled_number(word: str, language: str) -> str:
    """Empty for any other word, and for a language that num2words lacks."""
    if not (language and (number := _NUMBER.fullmatch(word))):
        return ""
    code = langcodes.standardize_tag(language)
    if code not in CONVERTER_CLASSES or (number[2] and code != "en"):
        return ""
    return num2words(int(number[1]), lang=code, to="ordinal" if number[2] else "cardinal")
