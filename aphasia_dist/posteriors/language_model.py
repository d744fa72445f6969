"""N-gram models: general English, a bigram from text, or an ARPA file."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.frequencies import general_words
from aphasia_dist.pronouncing.text import numbered_lines, plain_word, sentence_words

START, END = "<s>", "</s>"
MAX_NGRAMS = 1_000_000
MAX_TITLE_LINES = 20
DISCOUNT = 0.75

History = tuple[str, ...]
Tokens = Callable[[str], list[str]]


@dataclass
class NgramModel:
    """After a history, a word is either listed or reached by backing off to a shorter history."""

    successors: dict[History, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    backoff: dict[History, float] = field(default_factory=dict)

    @property
    def words(self) -> list[str]:
        return sorted(self.successors[()].keys() - {START, END, "<unk>"})


def general_english(dictionary: Collection[str]) -> NgramModel:
    """A unigram of the commonest words that `dictionary` has. It takes nothing from any corpus."""
    return NgramModel({(): general_words("en", dictionary) | {END: 1.0}})


def read_language_model(path: Path, tokens: Tokens = sentence_words) -> NgramModel:
    """An ARPA file as it is, or a bigram estimated from text with a sentence on each line."""
    lines = numbered_lines(path)
    if _is_arpa(lines):
        model = _from_arpa(path, lines)
    else:
        _check_plain(path, lines)
        model = bigram_from_sentences(tokens(line) for _, line in lines)
    _check_size(path, sum(map(len, model.successors.values())))
    if not model.words:
        raise UserError(f"{path} holds no words")
    return model


def training_sentences(path: Path, tokens: Tokens = sentence_words) -> set[str]:
    """The sentences that a model was estimated from. An ARPA file does not tell."""
    lines = numbered_lines(path)
    return set() if _is_arpa(lines) else {" ".join(tokens(line)) for _, line in lines}


def bigram_from_sentences(sentences: Iterable[list[str]]) -> NgramModel:
    """Interpolated Kneser-Ney. A listed bigram holds its own share; backing off adds the rest."""
    pairs = Counter(pair for words in sentences if words for pair in pairwise([START, *words, END]))
    contexts = Counter(word for _, word in pairs)
    totals: Counter[str] = Counter()
    for (previous, _), count in pairs.items():
        totals[previous] += count
    model = NgramModel()
    model.successors[()] = {word: count / len(pairs) for word, count in contexts.items()}
    for (previous, word), count in pairs.items():
        model.successors[(previous,)][word] = (count - DISCOUNT) / totals[previous]
    for previous, total in totals.items():
        model.backoff[(previous,)] = DISCOUNT * len(model.successors[(previous,)]) / total
    return model


def _is_arpa(lines: list[tuple[int, str]]) -> bool:
    return any(line.lower() == "\\data\\" for _, line in lines[:100])


def _check_plain(path: Path, lines: list[tuple[int, str]]) -> None:
    """Headers, ids and file names would become words to expect."""
    for number, line in lines[:MAX_TITLE_LINES]:
        cells = {cell.strip('" ') for cell in re.split(r"[,;\t|]", line.lower())}
        is_table = "text" in cells and not cells.isdisjoint({"id", "audio", "speaker", "recording"})
        if is_table or line.lower() in ("@utf8", "@begin"):
            raise UserError(
                f"{path}:{number}: this is a {'table' if is_table else 'CHAT transcript'}: "
                "give only its sentences, one on each line"
            )


def _check_size(path: Path, ngrams: int) -> None:
    if ngrams > MAX_NGRAMS:
        raise UserError(f"{path} has over {MAX_NGRAMS:,} n-grams, the limit: prune or shorten it")


def _from_arpa(path: Path, lines: list[tuple[int, str]]) -> NgramModel:
    _check_size(path, len(lines) - 100)
    model, order = NgramModel(), 0
    for number, line in lines:
        if line.lower() == "\\end\\":
            return model
        if heading := re.fullmatch(r"\\(\d+)-grams:", line.lower()):
            order = int(heading[1])
        elif order:
            first, *rest = line.split()
            ngram = tuple(map(plain_word, rest[:order]))
            try:
                probability, *backoff = (10 ** float(value) for value in [first, *rest[order:]])
                if len(ngram) < order or len(backoff) > 1 or math.isnan(sum(backoff, probability)):
                    raise ValueError
            except ValueError, OverflowError:
                raise UserError(f"{path}:{number}: not an ARPA {order}-gram") from None
            listed = model.successors[ngram[:-1]]
            listed[ngram[-1]] = listed.get(ngram[-1], 0) + probability  # cases are merged
            if backoff:
                model.backoff[ngram] = backoff[0]
    raise UserError(f"{path} is truncated: an ARPA file ends with \\end\\")
