"""A network's output units, and how a word is written in them."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from aphasia_dist.acoustic.checkpoint import LEXICON, Checkpoint
from aphasia_dist.acoustic.toolkits.importing import TOKENIZER, TOOLKITS
from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.pronouncer import Pronouncer

VOWEL_LETTERS = frozenset("aeiouy" + "æɐɑɒɔəɚɛɜɝɨɪɯɵʉʊʌʏøœɤ")  # Latin, and IPA


@dataclass(frozen=True)
class Units:
    names: tuple[str, ...]
    blank: int
    delimiter: int | None  # the unit that ends a word, if there is one
    encode: Callable[[str], list[int]] | None = None  # for word pieces; letters need none
    pronouncer: Pronouncer | None = None  # a phone recognizer's own

    @property
    def has_pieces(self) -> bool:
        return any(name.startswith("▁") for name in self.names)

    @property
    def pauses(self) -> tuple[int, ...]:
        """The units that are no speech sound. Blank comes first."""
        return (self.blank,) if self.delimiter is None else (self.blank, self.delimiter)

    def spell(self, word: str) -> list[int]:
        """Empty if the units cannot write all of `word`."""
        if self.encode:
            return self.encode(word)
        return [self._letters[c] for c in word] if set(word) <= self._letters.keys() else []

    def text(self, indices: Iterable[int]) -> str:
        names = (" " if i == self.delimiter else self.names[i] for i in indices if i != self.blank)
        written = "".join(name for name in names if not name.startswith(("<", "[")))
        return " ".join(written.replace("▁", " ").split())

    @cached_property
    def _letters(self) -> dict[str, int]:
        spoken = {n: i for i, n in enumerate(self.names) if i not in (self.blank, self.delimiter)}
        return {name.lower(): index for name, index in spoken.items()} | spoken


def vowels_among(names: Sequence[str]) -> list[bool]:
    """Whether each letter, phone or word piece is written with a vowel. In other scripts, all."""
    written = ["" if name.startswith(("<", "[")) else name.casefold() for name in names]
    found = [not VOWEL_LETTERS.isdisjoint(unicodedata.normalize("NFD", each)) for each in written]
    return found if any(found) else [True] * len(names)


def read_units(checkpoint: Checkpoint) -> Units:
    if checkpoint.has_phones:  # silence comes first, and is CTC's blank
        from aphasia_dist.pronouncing.languages import pronouncer_for

        described = checkpoint.config["phones"]
        pronouncer = pronouncer_for(described["language"], checkpoint.folder / LEXICON)
        return Units(tuple(described["units"]), 0, None, pronouncer=pronouncer)
    return (_toolkit_units if checkpoint.family in TOOLKITS else _transformers_units)(checkpoint)


def _toolkit_units(checkpoint: Checkpoint) -> Units:
    """NeMo's blank follows the tokenizer's units. SpeechBrain's takes the place of one."""
    from sentencepiece import SentencePieceProcessor

    if letters := checkpoint.config.get("letters"):
        return Units((*letters, "<blank>"), len(letters), letters.index(" "))
    try:
        tokenizer = SentencePieceProcessor(str(checkpoint.folder / TOKENIZER))
    except (OSError, RuntimeError) as error:
        raise _no_tokenizer(checkpoint, error) from None
    names = [tokenizer.id_to_piece(index) for index in range(len(tokenizer))]
    blank = checkpoint.config.get("blank", len(names))
    names[blank : blank + 1] = ["<blank>"]

    def encode(word: str) -> list[int]:
        spellings = map(tokenizer.encode, (word, word.upper()))  # LibriSpeech is in capitals
        return next((each for each in spellings if not {tokenizer.unk_id(), blank} & {*each}), [])

    return Units(tuple(names), blank, None, encode)


def _transformers_units(checkpoint: Checkpoint) -> Units:
    from transformers import AutoTokenizer  # slow to import

    try:
        tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
    except (OSError, ValueError, TypeError, ImportError) as error:
        raise _no_tokenizer(checkpoint, error) from None
    tokens = {index: token for token, index in tokenizer.get_vocab().items()}
    names = tuple(tokens.get(i, f"<unit{i}>") for i in range(checkpoint.config["vocab_size"]))
    delimiter = getattr(tokenizer, "word_delimiter_token", None)

    def encode(word: str) -> list[int]:
        pieces: list[int] = tokenizer.encode(word, add_special_tokens=False)
        return [] if tokenizer.unk_token_id in pieces else pieces

    units = Units(
        names,
        blank=checkpoint.config.get("pad_token_id") or 0,  # as Transformers' CTC loss has it
        delimiter=names.index(delimiter) if delimiter in names else None,
    )
    return replace(units, encode=encode) if units.has_pieces else units


def _no_tokenizer(checkpoint: Checkpoint, error: Exception) -> UserError:
    return UserError(f"recognizer '{checkpoint.name}' has no usable tokenizer: {error}")
