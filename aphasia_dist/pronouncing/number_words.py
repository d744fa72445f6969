"""Digits as a speaker reads them: all forms in English, and whole numbers elsewhere."""

import re

import langcodes
from num2words import CONVERTER_CLASSES, num2words

MAX_DIGITS = 12  # a longer number is read digit by digit
YEARS = range(1100, 2100)

_NUMBER = re.compile(
    r"""(?P<currency>[$£€])?
        (?P<whole>[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]+)
        (?: \.(?P<decimals>[0-9]+)
          | :(?P<minutes>[0-5][0-9])(?![0-9])
          | (?P<ordinal>st|nd|rd|th)\b
          | (?P<plural>(?<=0)'?s)\b )?
        (?P<percent>%)?""",
    re.VERBOSE,
)
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}


def with_numbers_spelled(text: str) -> str:
    return _NUMBER.sub(lambda number: f" {_spelled(number)} ", text)


def whole_number(word: str, language: str) -> str:
    """Empty for any other word, and in a language that num2words lacks."""
    if not (language and re.fullmatch("0|[1-9][0-9]{0,8}", word)):
        return ""
    code = langcodes.standardize_tag(language)
    return num2words(int(word), lang=code) if code in CONVERTER_CLASSES else ""


def _spelled(number: re.Match[str]) -> str:
    words = _whole(number)
    if number["plural"]:
        words = re.sub("y$", "ie", words) + "s"
    if minutes := number["minutes"]:
        oh = "oh " if minutes.startswith("0") else ""
        words += " o'clock" if minutes == "00" else f" {oh}{num2words(int(minutes))}"
    decimals = number["decimals"] or ""
    cents = int(decimals) if number["currency"] and len(decimals) == 2 else None
    if decimals and cents is None:
        words += f" point {_digit_by_digit(decimals)}"
    if number["currency"]:
        words += " " + _CURRENCIES[number["currency"]] + ("" if words == "one" else "s")
        words += f" {num2words(cents)}" if cents else ""
    return words + (" percent" if number["percent"] else "")


def _whole(number: re.Match[str]) -> str:
    digits = number["whole"].replace(",", "")
    if len(digits) > MAX_DIGITS or (digits.startswith("0") and not number["minutes"]):
        return _digit_by_digit(digits)
    is_bare = not (number["currency"] or number["decimals"] or number["percent"])
    is_year = is_bare and digits == number["whole"] and int(digits) in YEARS
    kind = "ordinal" if number["ordinal"] else "year" if is_year else "cardinal"
    return num2words(int(digits), to=kind).replace(" and ", " ")


def _digit_by_digit(digits: str) -> str:
    return " ".join(num2words(int(digit)) for digit in digits)
