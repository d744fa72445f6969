"""A phone recognizer's own language model: how it is made, and its file."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from aphasia_dist.posteriors.language_model import END, START, NgramModel, bigram_from_sentences
from aphasia_dist.problems import UserError

MAX_PAIRS = 100_000  # each costs a hybrid's graph some 30 arcs
GENERAL_SHARE = 0.5


def open_bigram(sentences: Sequence[Sequence[str]], general: Mapping[str, float]) -> NgramModel:
    """The sentences' bigram, which backs off to general words too, so that it knows new ones."""
    model = bigram_from_sentences(map(list, sentences))
    pairs = Counter(pair for each in sentences for pair in pairwise([START, *each, END]))
    for (previous, word), _ in pairs.most_common()[MAX_PAIRS:]:
        model.backoff[(previous,)] += model.successors[(previous,)].pop(word)
    own = model.successors[()]
    model.successors[()] = {
        word: (1 - GENERAL_SHARE) * own.get(word, 0) + GENERAL_SHARE * general.get(word, 0)
        for word in sorted({*own, *general})
    }
    return model


def bigram_json(model: NgramModel) -> str:
    """Sorted, so that the order of the words tells nothing of the sentences."""
    tables = {name: {" ".join(k): v for k, v in each.items()} for name, each in vars(model).items()}
    return json.dumps(tables, sort_keys=True, ensure_ascii=False)


def read_bigram(path: Path) -> NgramModel:
    try:
        tables = json.loads(path.read_bytes())
        successors, backoff = (
            {tuple(history.split()): value for history, value in tables[name].items()}
            for name in ("successors", "backoff")
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged: {type(error).__name__}") from None
    return NgramModel(successors, backoff)
