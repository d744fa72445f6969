"""The one place that loads spaCy and its English model."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module, metadata
from typing import TYPE_CHECKING, Any, NamedTuple

from aphasia_dist.extras import missing, require
from aphasia_dist.problems import UserError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

MODEL = "en_core_web_sm"
BATCH_WORDS = 1000  # more would outgrow the processor's cache


class Token(NamedTuple):
    part_of_speech: str
    relation: str
    head: int
    has_space: bool


def require_parser() -> None:
    require("spacy", extra="clinical", purpose="parsing")
    if missing(MODEL):
        raise UserError("spaCy's English model is not installed: run `aphasia prefetch`")


def parser_version() -> str:
    return f"spaCy {metadata.version('spacy')}, {MODEL} {metadata.version(MODEL)}"


@cache
def english(*, lemmas: bool = False) -> Language:
    """The pipeline that gives parts of speech, morphology and dependencies."""
    require_parser()
    _import_spacy()
    unused = ["ner", "senter"] if lemmas else ["ner", "senter", "lemmatizer"]
    pipeline = import_module(MODEL).load(exclude=unused)
    # On batches, numpy's matrix product is twice as fast as the one that spaCy brings.
    operations = import_module("thinc.api").NumpyOps(use_blis=False)
    for name in ("tok2vec", "tagger", "parser"):
        for layer in pipeline.get_pipe(name).model.walk():
            layer.ops = operations
    return pipeline


def _import_spacy() -> None:
    """Its thinc imports torch if it can, which takes seconds and is of no use to this model."""
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        try:
            import_module("spacy")
        finally:
            del sys.modules["torch"]


def parsed(
    texts: Iterable[str], *, lemmas: bool = False, disable: Sequence[str] = ()
) -> Iterator[Doc]:
    """Each text's parse, in order. Batches are several times as fast as single calls."""
    pipeline = english(lemmas=lemmas)
    for batch in _batches(map(pipeline.make_doc, texts)):
        yield from pipeline.pipe(batch, batch_size=len(batch), disable=disable)


def parsed_tokens(texts: Iterable[str]) -> Iterator[list[Token]]:
    """What `parsed` gives, in about half the time.

    The model's rules find a part of speech from the tag, the relation, an expletive `there`
    before it, and the word if they name it. They are run only on a text that has a new such case.
    """
    rules: Any = english().get_pipe("attribute_ruler")
    strings = english().vocab.strings
    named, expletive = {strings[word] for word in _named_words(rules.patterns)}, strings["expl"]
    known: dict[tuple[int, int, int, bool], tuple[str, str]] = {}
    for document in parsed(texts, disable=["attribute_ruler"]):
        words, tags, relations = document.to_array(["LOWER", "TAG", "DEP"]).T.tolist()
        cases = [
            (word if word in named else 0, tag, relation, before == expletive)
            for word, tag, relation, before in zip(
                words, tags, relations, [0, *relations], strict=False
            )
        ]
        if not all(map(known.__contains__, cases)):
            known.update(zip(cases, ((t.pos_, t.dep_) for t in rules(document)), strict=True))
        links = document.to_array(["HEAD", "SPACY"]).view("int64").tolist()
        yield [
            Token(*known[case], place + to_head, bool(space))
            for place, (case, (to_head, space)) in enumerate(zip(cases, links, strict=True))
        ]


def _named_words(rules: Iterable[dict[str, Any]]) -> Iterator[str]:
    patterns = (each for rule in rules if "POS" in rule["attrs"] for each in rule["patterns"])
    for word in (token["LOWER"] for each in patterns for token in each if "LOWER" in token):
        yield from [word] if isinstance(word, str) else word["IN"]


def _batches(documents: Iterable[Doc]) -> Iterator[list[Doc]]:
    """spaCy's own `minibatch_by_words` lets a long text overtake the others."""
    batch, words = [], 0
    for document in documents:
        batch.append(document)
        words += len(document) + 1
        if words >= BATCH_WORDS:
            yield batch
            batch, words = [], 0
    if batch:
        yield batch
