"""What is counted in one utterance, whether it is from CHAT, a table or a recognizer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from aphasia_dist.corpus.main_tier import MalformedTier, parse_main_tier
from aphasia_dist.corpus.records import ChatTiers, Utterance
from aphasia_dist.corpus.words import Word, read_counted_word
from aphasia_dist.metrics.normaliser import FILLERS, token_words

MAX_REPEATED_WORDS = 4  # in a phrase that is taken for a repetition without being marked as one

Span = tuple[float, float]  # seconds

_CODES = re.compile(r"(?:\[[^\[\]]*\]\s*)+")
_RETRACE_CODE = re.compile(r"\[\s*/[^\]]*\]")
_WRONG_WORD_CODE = re.compile(r"\[\s*\*\s*[snSN]\b")  # semantic and neologistic errors
_RETRACING = re.compile(r"\[\s*//\s*\]")
_REPETITION = re.compile(r"\[\s*(?:/|[xX]\s*(\d+))\s*\]")
_MARKED_FILLER = re.compile(r"(?<![^\s<“‹⌈⌊°])&(-?)(\w[^\s<>\[]*)")
_MARKED_PAUSE = re.compile(r"(?<![^\s<])\([\d:]*\.[\d.]*\)")
_BREAKS_OFF = re.compile(r"\+(?:/+[.?]|\.)")
_RESUMES = re.compile(r"(?:\+\S+\s+|\[-[^\]]*\]\s*)*?\+,")


@dataclass(frozen=True, slots=True, kw_only=True)
class Counted:
    utterance: Utterance
    words: Sequence[str]  # the tokens: targets for errors, and nothing retraced
    produced: Sequence[str]  # with what was retraced, and wrong words as they were said
    spoken: int  # all words but fillers and fragments, each time that they were said
    fillers: int
    word_errors: int = 0
    repetitions: int = 0
    retracings: int = 0
    marked_pauses: int = 0
    breaks_off: bool = False
    resumes: bool = False
    spans: Sequence[Span] = ()  # its bullets
    word_spans: Sequence[Span] = ()

    @property
    def has_speech(self) -> bool:
        return bool(self.words) or self.utterance.has_unintelligible


def counted(utterance: Utterance, is_recognized: bool) -> Counted:
    if utterance.tiers:
        return _from_chat(utterance, utterance.tiers, is_recognized)
    said = utterance.text.split()
    produced = [word for word in said if not _is_filler(word)]
    words, repetitions = without_repetitions(produced) if is_recognized else (produced, 0)
    start, end = utterance.start, utterance.end
    return Counted(
        utterance=utterance,
        words=words,
        produced=produced,
        spoken=len(produced),
        fillers=len(said) - len(produced),
        repetitions=repetitions,
        spans=[] if start is None or end is None else [(start, end)],
    )


def without_repetitions(said: Sequence[str]) -> tuple[list[str], int]:
    """The words without those that a transcriber would mark `[/]`, and the number of marks."""
    words: list[str] = []
    marks = 0
    for word in said:
        words.append(word)
        for length in range(1, MAX_REPEATED_WORDS + 1):
            if words[-length:] == words[-2 * length : -length]:
                del words[-length:]
                marks += 1
                break
    return words, marks


def _from_chat(utterance: Utterance, tiers: ChatTiers, is_recognized: bool) -> Counted:
    main = tiers.main
    parsed = parse_main_tier(main, _read_word)
    words = produced = parsed.meant
    if "[" in main:
        produced = parse_main_tier(_CODES.sub(_as_produced, main), _read_word).meant
    # Before `&-um`, CHAT wrote fillers as it wrote fragments: `&um`.
    fillers = sum(bool(dash) or _is_filler(word) for dash, word in _MARKED_FILLER.findall(main))
    repetitions = sum(int(times or 2) - 1 for times in _REPETITION.findall(main))
    spoken = len(parsed.said)
    # An omitted word has no place, and a word with two codes is one error.
    wrong = {place for error in parsed.errors for place in range(error.first, error.stop)}
    omitted = {error.first for error in parsed.errors if error.first == error.stop}
    if is_recognized:
        unmarked = sum(map(_is_filler, produced))
        fillers, spoken = fillers + unmarked, spoken - unmarked
        produced = [word for word in produced if not _is_filler(word)]
        words, unmarked = without_repetitions([word for word in words if not _is_filler(word)])
        repetitions += unmarked
    return Counted(
        utterance=utterance,
        words=words,
        produced=produced,
        spoken=spoken,
        fillers=fillers,
        word_errors=len(wrong) + len(omitted),
        repetitions=repetitions,
        retracings=len(_RETRACING.findall(main)),
        marked_pauses=len(_MARKED_PAUSE.findall(main)),
        breaks_off=bool(_BREAKS_OFF.search(main)),
        resumes=bool(_RESUMES.match(main)),
        spans=[] if utterance.start is None else _seconds(parsed.bullets_ms),
        word_spans=_word_spans(tiers.wor) if tiers.wor else (),
    )


def _read_word(token: str) -> Word:
    return Word() if token.startswith("&") else read_counted_word(token)


def _as_produced(codes: re.Match[str]) -> str:
    return " " if _WRONG_WORD_CODE.search(codes[0]) else _RETRACE_CODE.sub(" ", codes[0])


def _word_spans(wor: str) -> list[Span]:
    try:
        return _seconds(parse_main_tier(wor).bullets_ms)
    except MalformedTier:
        return []  # like an utterance with no `%wor`


def _seconds(bullets_ms: Sequence[tuple[int, int]]) -> list[Span]:
    return [(start / 1000, end / 1000) for start, end in bullets_ms if start <= end]


def _is_filler(word: str) -> bool:
    spelled = token_words(word)
    return len(spelled) == 1 and spelled[0] in FILLERS
