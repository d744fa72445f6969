from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from aphasia_dist.phones.error_rates import fewest_edits
from aphasia_dist.phones.gmm import read_tree
from aphasia_dist.phones.ivector_training import train_extractor
from aphasia_dist.phones.steps import KaldiStep
from aphasia_dist.posteriors import bigram_file
from aphasia_dist.posteriors.bigram_file import bigram_json, open_bigram, read_bigram
from aphasia_dist.problems import UserError

phones = st.lists(st.sampled_from("abc"), max_size=4)


@given(st.lists(st.lists(phones, min_size=1, max_size=2), max_size=4), phones)
def test_errors_are_counted_against_the_nearest_pronunciation(right, heard):
    sayings = ([phone for way in ways for phone in way] for ways in product(*right))
    assert fewest_edits(right, heard) == min(Levenshtein.distance(s, heard) for s in sayings)


def test_a_tree_becomes_a_table():
    text = """ContextDependency 3 1 ToPdf SE 1 [ 1 ]
    { TE -1 3 ( CE 0 CE 1 CE 2 )
    TE -1 3 ( SE 0 [ 2 ] { CE 3 CE 6 } CE 4 SE 2 [ 1 ] { CE 5 CE 7 } ) }
    EndContextDependency"""
    contexts = read_tree(text, 2)
    assert (contexts[:, 0] == [0, 1, 2]).all()
    assert contexts[1, 1, 0].tolist() == [3, 4, 5]
    assert contexts[0, 1, 1].tolist() == [6, 4, 7]


def test_ivectors_tell_voices_apart():
    random = torch.Generator().manual_seed(0)
    sounds, voices = (torch.randn(count, 8, generator=random) for count in (4, 10))

    def utterance(voice):
        said = 6 * sounds[torch.randint(4, [600], generator=random)]
        return said + voices[voice] + torch.randn(600, 8, generator=random)

    extractor = train_extractor([utterance(index % 10) for index in range(60)], 4, 8, seed=0)
    first, second = (torch.stack([extractor(utterance(v)) for v in range(10)]) for _ in range(2))
    assert torch.cdist(first, second).argmin(1).tolist() == list(range(10))


def test_a_pruned_bigram_keeps_its_mass_knows_general_words_and_reloads(tmp_path, monkeypatch):
    monkeypatch.setattr(bigram_file, "MAX_PAIRS", 2)
    model = open_bigram([["a", "b"], ["a", "b", "c"], ["c", "a"]], {"a": 0.5, "new": 0.5})
    assert sum(len(each) for history, each in model.successors.items() if history) == 2
    assert model.successors[()]["new"] == 0.25
    totals = [sum(model.successors[h].values()) + weight for h, weight in model.backoff.items()]
    np.testing.assert_allclose([*totals, sum(model.successors[()].values())], 1)
    (tmp_path / "bigram.json").write_text(bigram_json(model))
    assert read_bigram(tmp_path / "bigram.json") == model


def test_a_failed_step_shows_kaldis_error_and_writes_nothing(tmp_path, kaldi):
    (tmp_path / "model").write_text("<Nonsense> ")
    with pytest.raises(UserError, match=r"gmm-copy failed: ERROR .*TransitionModel"):
        KaldiStep(tmp_path / "copy", "gmm-copy model -").run()
    assert not (tmp_path / "copy").exists()
