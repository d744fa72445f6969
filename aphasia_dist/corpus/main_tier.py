"""One CHAT utterance: what was said, what was meant, its error codes and its times."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from aphasia_dist.corpus.records import WordError
from aphasia_dist.corpus.words import Word, read_chat_word, takes_no_codes

MAX_CHARACTERS = 50_000
MAX_NESTING = 20
MAX_CODES = 20  # on one word or group
MAX_REPEATED_CHARACTERS = 2_000  # that the `[x N]` codes of one utterance may add

_TOKEN = re.compile(
    r"""[\x15•](?P<bullet>[^\x15•]*)[\x15•]
      | \[(?P<code>[^\[\]\x15]*)\]
      | (?P<word>\+<|[^\s<>\[\]\x15•]+)
      | (?P<mark>\S)""",
    re.VERBOSE,
)
_TIMES = re.compile(r'(?:%\w+:"[^"]*"_)?(\d{1,10})_(\d{1,10})-?')
_REPEAT = re.compile(r"x\s*(\d{1,12})")
_LEFT_OUT_OF_TARGET = frozenset({"/", "//", "///", "/-", "/?", "e"})
_STRAY_MARKS = {"[": "a '[' is never closed", "]": "a ']' closes nothing"}


class MalformedTier(Exception):
    """The utterance cannot be read. The message never quotes it."""


@dataclass(slots=True)
class MainTier:
    said: list[str] = field(default_factory=list)
    meant: list[str] = field(default_factory=list)
    errors: list[WordError] = field(default_factory=list)
    postcodes: list[str] = field(default_factory=list)
    bullets_ms: list[tuple[int, int]] = field(default_factory=list)
    has_unintelligible: bool = False


def parse_main_tier(content: str, read_word: Callable[[str], Word] = read_chat_word) -> MainTier:
    """Parse what follows `*PAR:`, with its continuation lines joined."""
    if len(content) > MAX_CHARACTERS:
        raise MalformedTier(f"the utterance is over the limit of {MAX_CHARACTERS:,} characters")
    return _Parser(read_word).parse(content)


class _Parser:
    """A code applies to the word or <group> before it, which is the tail of `said` and `meant`.

    So a scope is only the pair of positions where that tail starts.
    """

    def __init__(self, read_word: Callable[[str], Word]) -> None:
        self.read_word = read_word
        self.tier = MainTier()
        self.open_groups: list[tuple[int, int]] = []
        self.scope: tuple[int, int] | None = None
        self.quotation: tuple[int, int] | None = None
        self.codes: list[str] = []
        self.repeated_characters = 0

    def parse(self, content: str) -> MainTier:
        for token in _TOKEN.finditer(content):
            kind = token.lastgroup
            if kind == "bullet":
                self._add_bullet(token[kind].strip())
            elif kind == "code":
                self._add_code(token[kind].strip().lower())
            else:
                if self.scope and takes_no_codes(token[0]):
                    continue
                if self.codes:
                    self._apply_codes()
                (self._add_word if kind == "word" else self._add_mark)(token[0])
        self._apply_codes()
        if self.open_groups:
            raise MalformedTier("a '<' is never closed")
        return self.tier

    def _add_word(self, token: str) -> None:
        if token[0].isdigit() and _TIMES.fullmatch(token):
            raise MalformedTier("a time has lost its bullet characters")
        word = self.read_word(token)
        self.scope = len(self.tier.said), len(self.tier.meant)
        if token.startswith("“"):
            self.quotation = self.scope
        if token.endswith("”"):  # a code after it is on the whole quotation
            self.scope, self.quotation = self.quotation or self.scope, None
        self.tier.said += word.said
        self.tier.meant += word.meant
        self.tier.has_unintelligible |= word.is_unintelligible

    def _add_mark(self, mark: str) -> None:
        if mark == "<":
            if len(self.open_groups) == MAX_NESTING:
                raise MalformedTier(f"groups are nested over the limit of {MAX_NESTING} deep")
            self.open_groups.append((len(self.tier.said), len(self.tier.meant)))
            self.scope = None
        elif mark == ">":
            if not self.open_groups:
                raise MalformedTier("a '>' closes nothing")
            self.scope = self.open_groups.pop()
        else:
            raise MalformedTier(_STRAY_MARKS.get(mark, "a time bullet is never closed"))

    def _add_bullet(self, bullet: str) -> None:
        if times := _TIMES.fullmatch(bullet):
            self.tier.bullets_ms.append((int(times[1]), int(times[2])))
        elif not bullet.startswith(("%pic:", "%txt:")):
            raise MalformedTier("a time bullet is not start_end in milliseconds")

    def _add_code(self, code: str) -> None:
        if code.startswith("+"):
            self.tier.postcodes.append(code[1:].strip())
        elif (
            code in _LEFT_OUT_OF_TARGET or code.startswith((":", "*", "x ")) or _REPEAT.match(code)
        ):
            if self.scope is None:
                raise MalformedTier("a code in brackets follows no word")
            if len(self.codes) == MAX_CODES:
                raise MalformedTier(f"a word has over the limit of {MAX_CODES} codes")
            self.codes.append(code)
        elif code.startswith("= ") and self.scope and len(self.codes) < MAX_CODES:
            self.codes.append(code)
        elif code.startswith("/"):
            raise MalformedTier("a retracing code is not [/], [//], [///], [/-] or [/?]")

    def _apply_codes(self) -> None:
        """Apply a scope's codes together, since transcribers write them in any order."""
        if self.scope is None:
            return
        first_said, first_meant = self.scope
        tier, target = self.tier, None
        for code in self.codes:
            if code.startswith((":", "=")):
                tokens = code.lstrip(":=").split()
                words = [word for token in tokens for word in self.read_word(token).meant]
                # `[= text]` gives a wrong real word's target, which does not replace it in counts.
                if code.startswith(":"):
                    tier.meant[first_meant:], target = words, None
                target = target or " ".join(words) or None
            elif code.startswith("x"):
                self._repeat(code, tier.said[first_said:])
        if not _LEFT_OUT_OF_TARGET.isdisjoint(self.codes):
            del tier.meant[first_meant:]
        tier.errors += (
            WordError(code=code[1:].strip(), first=first_said, stop=len(tier.said), target=target)
            for code in self.codes
            if code.startswith("*")
        )
        self.codes.clear()

    def _repeat(self, code: str, words: list[str]) -> None:
        count = _REPEAT.fullmatch(code)
        if not count or int(count[1]) == 0:
            raise MalformedTier("a repetition is not [x N] with a count from 1")
        more = int(count[1]) - 1
        self.repeated_characters += more * sum(len(word) + 1 for word in words)
        if self.repeated_characters > MAX_REPEATED_CHARACTERS:
            raise MalformedTier(
                f"[x N] adds over the limit of {MAX_REPEATED_CHARACTERS:,} characters"
            )
        self.tier.said += words * more
