from itertools import groupby, product

import numpy as np
import pytest

from aphasia_dist.posteriors.best_path import word_spans
from aphasia_dist.posteriors.ctc_graph import with_ctc_topology
from aphasia_dist.posteriors.forward_backward import _ranked, forward_backward
from aphasia_dist.posteriors.graph import EPSILON, Graph
from aphasia_dist.posteriors.kaldi import KaldiLattices
from aphasia_dist.posteriors.language_model import END, START, NgramModel, bigram_from_sentences
from aphasia_dist.posteriors.word_graph import build_word_graph

UNITS = 3


def random_case(seed):
    random = np.random.default_rng(seed)
    states = random.integers(2, 6)
    arcs = [(*random.integers(states, size=2), random.integers(UNITS)) for _ in range(2 * states)]
    order = random.permutation(states)  # epsilon arcs follow it, so they form no cycle
    for _ in range(random.integers(4)):
        arcs.append((*order[np.sort(random.choice(states, 2, replace=False))], EPSILON))
    arcs = [(*arc, random.uniform(0.05, 1)) for arc in [(0, 0, 0), *arcs]]
    final = random.uniform(0.1, 1, states) * (random.random(states) < 0.6)
    source, target, unit, weight = zip(*arcs, strict=True)
    graph = Graph.from_arcs(source, target, unit, [-1] * len(arcs), weight, final)
    scores = np.log(random.dirichlet(np.ones(UNITS), random.integers(1, 6)), dtype=np.float32)
    return arcs, final, graph, scores


def every_path(arcs, final, likelihoods, state=0):
    """Each path's units and weight."""
    if not len(likelihoods) and final[state]:
        yield (), final[state]
    for source, target, unit, weight in arcs:
        if source == state and unit == EPSILON:
            for units, rest in every_path(arcs, final, likelihoods, target):
                yield units, weight * rest
        elif source == state and len(likelihoods):
            for units, rest in every_path(arcs, final, likelihoods[1:], target):
                yield (unit, *units), weight * likelihoods[0, unit] * rest


def posteriors_of(paths, unit_count):
    total = sum(weight * np.eye(unit_count)[list(units)] for units, weight in paths)
    return total / total.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(150))
def test_forward_backward_equals_enumeration(seed):
    arcs, final, graph, scores = random_case(seed)
    paths = list(every_path(arcs, final, np.exp(0.7 * scores.astype(float))))
    search = forward_backward(graph, scores, acoustic_scale=0.7, beam=40)
    assert (search is None) == (not paths)
    if paths:
        np.testing.assert_allclose(search.posteriors, posteriors_of(paths, UNITS), atol=1e-5)
        units = graph.unit[search.best_arcs]
        found = max(weight for path, weight in paths if path == tuple(units[units != EPSILON]))
        assert found == pytest.approx(max(weight for _, weight in paths), rel=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_kaldi_agrees_on_random_graphs(seed, kaldi):
    _, _, graph, scores = random_case(seed)
    search = forward_backward(graph, scores, 0.7, 40)
    (lattice,) = KaldiLattices(graph, np.arange(UNITS), 0.7, 40)([scores])
    assert (lattice is None) == (search is None)
    if search:
        np.testing.assert_allclose(lattice, search.posteriors, atol=1e-4)


def sentence_probability(model, lexicon, units, delimiter, previous=START):
    """The probability of all word sequences that `units` spell, straight from the model."""

    def probability(word):
        listed = model.successors[(previous,)].get(word, 0)
        return listed + model.backoff[(previous,)] * model.successors[()][word]

    if not units:
        return probability(END)
    if units[0] == delimiter:
        return sentence_probability(model, lexicon, units[1:], delimiter, previous)
    total = 0
    for word, spellings in lexicon.items():
        for spelling in spellings:
            rest = units[len(spelling) :]
            is_ended = delimiter is None or rest[:1] in ((), (delimiter,))
            if units[: len(spelling)] == spelling and is_ended:
                following = sentence_probability(model, lexicon, rest, delimiter, word)
                total += probability(word) / len(spellings) * following
    return total


@pytest.mark.parametrize(("blank", "delimiter"), [(0, 3), (3, None), (0, None)])
def test_the_graph_weighs_each_labelling_as_ctc_and_the_bigram_do(blank, delimiter):
    lexicon = {"a": [(1,)], "aa": [(1, 1)], "ab": [(1, 2), (2,)], "twin": [(1, 2)]}
    model = bigram_from_sentences([["a", "ab"], ["aa", "a", "a"], ["twin", "a", "ab"]])
    graph = with_ctc_topology(build_word_graph(model, lexicon, list(lexicon), delimiter), blank, 4)
    likelihoods = np.random.default_rng(1).dirichlet(np.ones(4), 6)
    paths = []
    for frames in product(range(4), repeat=6):
        units = tuple(unit for unit, _ in groupby(frames) if unit != blank)
        language = sentence_probability(model, lexicon, units, delimiter)
        paths.append((frames, language * likelihoods[range(6), frames].prod()))
    search = forward_backward(graph, np.log(likelihoods, dtype=np.float32), 1, 40)
    np.testing.assert_allclose(search.posteriors, posteriors_of(paths, 4), atol=1e-5)


def spoken(units, doubt):
    return np.where(np.eye(4)[units], 0, -doubt).astype(np.float32)


@pytest.fixture
def two_words():
    model = NgramModel({(): {"ab": 0.5, "bba": 0.5, END: 1}})
    lexicon = {"ab": [(1, 2)], "bba": [(2, 2, 1)]}
    return with_ctc_topology(build_word_graph(model, lexicon, list(lexicon), 3), 0, 4)


def test_words_have_their_frames(two_words):
    search = forward_backward(two_words, spoken([0, 1, 0, 2, 2, 3, 0, 2, 0, 2, 1, 0], 20), 1, 12)
    assert word_spans(two_words, search.best_arcs, (0, 3)) == [(0, 1, 5), (1, 7, 11)]


def test_a_lost_search_widens_its_beam_or_gives_nothing(two_words, kaldi):
    cut_off = [0, 0, 2]  # within the first beam, the only paths end inside a word
    search = forward_backward(two_words, spoken(cut_off, 30), 1, 12)
    (lattice,) = KaldiLattices(two_words, np.arange(4), 1, 12)([spoken(cut_off, 30)])
    np.testing.assert_allclose(search.posteriors.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(lattice, search.posteriors, atol=1e-4)
    assert forward_backward(two_words, spoken(cut_off, 500), 1, 12) is None
    assert forward_backward(two_words, spoken(cut_off, np.nan), 1, 12) is None


@pytest.mark.parametrize("distinct", [1, 3, 10**9])
def test_the_cutoff_is_the_value_of_its_rank(distinct):
    values = np.random.default_rng(0).integers(distinct, size=200).astype(float)
    assert [_ranked(values, rank) for rank in range(1, 201)] == sorted(values, reverse=True)
