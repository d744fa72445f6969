from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from aphasia_dist.acoustic.hybrid.tied_states import TiedStates
from aphasia_dist.acoustic.units import Units
from aphasia_dist.posteriors.graph import EPSILON
from aphasia_dist.posteriors.hmm_graph import TRANSITION_SCALE
from aphasia_dist.posteriors.kaldi import KaldiLattices
from aphasia_dist.posteriors.language import Language
from aphasia_dist.posteriors.language_model import END, START, bigram_from_sentences
from aphasia_dist.posteriors.word_graph import SILENCE_WEIGHT

UNITS = Units(("<sil>", "a", "b"), 0, None)
LEXICON = {"a": [(1,)], "ab": [(1, 2)], "ba": [(2, 1), (2,)]}
MODEL = bigram_from_sentences([["a", "ab"], ["ab", "ba", "a"], ["ba"]])


def random_states(seed):
    """Two states for each position of each phone, chosen at random by context. Silence has one."""
    random = np.random.default_rng(seed)
    contexts = 2 * np.arange(9).reshape(3, 1, 3) + random.integers(2, size=(3, 3, 3, 3))
    contexts[:, 0] = [0, 2, 4]
    contexts = np.unique(contexts, return_inverse=True)[1].astype(np.int16)
    return TiedStates(
        contexts, *random.integers([[50], [5]], [[99], [45]], (2, contexts.max() + 1))
    )


def chance(word, previous):
    listed = MODEL.successors[(previous,)].get(word, 0)
    return listed + MODEL.backoff[(previous,)] * MODEL.successors[()][word]


def sayings(phones, previous=START):
    """Each way of saying so many phones, and its weight, straight from the models."""
    if phones == 0:
        yield (), chance(END, previous)
        return
    for rest, weight in sayings(phones - 1, previous):
        yield (0, *rest), SILENCE_WEIGHT * weight
    for word, ways in LEXICON.items():
        for way in (way for way in ways if len(way) <= phones):
            for rest, weight in sayings(phones - len(way), word):
                yield (*way, *rest), chance(word, previous) / len(ways) * weight


def states_of(phones, tied):
    padded = (0, 0, *phones, 0)
    return [int(s) for i in range(len(padded) - 2) for s in tied.contexts[padded[i : i + 3]]]


def paths_without_loops(graph, frames, state=0):
    if frames == 0 and graph.final[state]:
        yield (), graph.final[state]
    for arc in range(graph.first_arc[state], graph.first_arc[state + 1]):
        emitted = () if graph.unit[arc] == EPSILON else (int(graph.unit[arc]),)
        if graph.target[arc] != state and len(emitted) <= frames:
            for rest, weight in paths_without_loops(
                graph, frames - len(emitted), graph.target[arc]
            ):
                yield (*emitted, *rest), graph.weight[arc] * weight


@pytest.mark.parametrize(("seed", "phones"), list(product(range(4), range(1, 5))))
def test_the_graph_holds_each_saying_with_its_weight_and_no_other(seed, phones):
    tied = random_states(seed)
    graph = Language.build(MODEL, LEXICON, UNITS, tied, "").graph
    expected, found = defaultdict(float), defaultdict(float)
    for said, weight in sayings(phones):
        states = states_of(said, tied)
        leaving = tied.leaving[states[:-1]].prod() ** TRANSITION_SCALE
        expected[tuple(states)] += weight * leaving * SILENCE_WEIGHT
    for states, weight in paths_without_loops(graph, 3 * (phones + 1)):
        found[states] += weight
    assert found == pytest.approx(expected, rel=1e-3)


def test_words_get_their_frames_even_where_a_phone_is_said_twice():
    tied = random_states(0)
    language = Language.build(MODEL, LEXICON, UNITS, tied, "")
    states = np.repeat(states_of((1, 2, 2, 1, 0, 1), tied), 2)  # six frames for each phone
    scores = np.where(np.eye(len(tied.frames))[states], 0, -20).astype(np.float32)
    search = language.searcher()(scores, 1, 30)
    spans = [
        (language.words[word], *frames) for word, *frames in language.word_spans(search.best_arcs)
    ]
    assert spans == [("ab", 6, 18), ("ba", 18, 30), ("a", 36, 42)]
    assert search.posteriors.argmax(1)[::6].tolist() == [0, 1, 2, 2, 1, 0, 1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("beam", [12, 40])
def test_kaldi_gives_the_same_phone_posteriors(seed, beam, kaldi):
    tied = random_states(seed)
    language = Language.build(MODEL, LEXICON, UNITS, tied, "")
    scores = np.random.default_rng(seed).normal(0, 8, (40, len(tied.frames))).astype(np.float32)
    (lattice,) = KaldiLattices(language.graph, language.columns, 0.1, beam)([scores])
    search = language.searcher()(scores, 0.1, beam)
    assert lattice.shape == (40, 3)
    np.testing.assert_allclose(search.posteriors, lattice, atol=1e-3)
