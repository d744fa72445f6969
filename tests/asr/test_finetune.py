import json
import shutil
from collections import Counter

import numpy as np
import polars as pl
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from aphasia_dist.asr.recipe import FinetuneTask
from aphasia_dist.asr.splitting import SHARES, Person, stratified
from aphasia_dist.runtime.cluster import local_cores
from tests.manual.formats import assert_documented

EXACT = ["--dropout", 0, "--no-masking", "--precision", "fp32", "--learning-rate", 1e-3, "--no-pad"]


def weights(out):
    return load_file(out / "model" / "model.safetensors")


def test_the_folder_is_plain_and_transformers_loads_it(tuned):
    assert_documented(tuned, "finetune")
    folder = tuned / "model"
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors"}
    assert json.loads((folder / "config.json").read_bytes())["takes_unpadded_audio"] is True
    assert "ann" not in (folder / "tuning.json").read_text()
    _, loading = transformers.WhisperForConditionalGeneration.from_pretrained(
        folder, output_loading_info=True
    )
    assert not loading["missing_keys"]
    splits = pl.read_csv(tuned / "splits.csv")["split"]
    assert Counter(splits) == {"train": 2, "validation": 1, "test": 1}


def test_no_speech_or_name_reaches_mlflow(tuned):
    stored = b"".join(path.read_bytes() for path in tuned.rglob("*.db"))
    assert b"validation_loss" in stored
    assert b"brain" not in stored
    assert b"ann.cha" not in stored


def test_text_target_teaches_what_was_meant(aphasia, small_whisper, lessons, by_heart, tmp_path):
    aphasia(
        "finetune", lessons, "--model", small_whisper, *by_heart, "--text", "target", out=tmp_path
    )
    read = aphasia("transcribe", lessons / "ann.cha", "--model", tmp_path, out=tmp_path / "heard")
    assert [row["text"] for row in read("transcripts.csv")] == ["the boy", "no no no no rain"]


def test_a_ctc_model_learns_and_serves_extract(
    aphasia, save_network, small_recognizer, lessons, tmp_path
):
    base = save_network(conv_dim=[16] * 7, hidden_size=64)
    aphasia("finetune", lessons, "--model", base, *EXACT, "--epochs", 2, out=tmp_path)
    (curves,) = tmp_path.glob("training-*/curves.json")
    first, second = json.loads(curves.read_bytes())["score"]
    assert second > first
    before = load_file(base / "model.safetensors")
    changed = {name for name, each in weights(tmp_path).items() if not each.equal(before[name])}
    assert "lm_head.weight" in changed
    assert not any("feature_extractor" in name for name in changed)  # frozen for two epochs

    recognizer = ["--recognizer", tmp_path / "model", "--lm-text", small_recognizer["lm_text"]]
    aphasia("extract", lessons, *recognizer, out=tmp_path / "features")
    index = pl.read_parquet(tmp_path / "features" / "utterances.parquet")
    (untouched,) = pl.read_csv(tmp_path / "splits.csv").filter(split="test")["person"]
    assert set(index.filter(~pl.col("in_language_model"))["person"]) == {untouched}


def test_lora_changes_only_the_layers_products(aphasia, small_whisper, lessons, tmp_path):
    lora = ["--lora-rank", 2, "--epochs", 2, "--gradient-checkpointing"]
    aphasia("finetune", lessons, "--model", small_whisper, *EXACT, *lora, out=tmp_path)
    before = load_file(small_whisper / "model.safetensors")
    changes = {name: each - before[name] for name, each in weights(tmp_path).items()}
    assert changes.keys() == before.keys()
    changed = {name: each for name, each in changes.items() if each.any()}
    assert len(changed) == 6 + 10
    assert all(torch.linalg.matrix_rank(each, rtol=1e-3) == 2 for each in changed.values())


@pytest.fixture(scope="module")
def three_epochs(small_whisper, lessons):
    return ["finetune", lessons, "--model", small_whisper, *EXACT, "--epochs", 3]


@pytest.fixture(scope="module")
def unbroken(aphasia, three_epochs, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    aphasia(*three_epochs, out=out)
    return weights(out)


def test_a_run_out_of_memory_resumes_with_checkpointing(
    aphasia, three_epochs, unbroken, tmp_path, monkeypatch, capsys
):
    steps, batch = [], FinetuneTask.batch

    def third_is_too_large(task, indices):
        steps.append(indices)
        torch.empty(2**60 * (len(steps) == 3), dtype=torch.uint8)
        return batch(task, indices)

    monkeypatch.setattr(FinetuneTask, "batch", third_is_too_large)
    aphasia(*three_epochs, "--checkpoint-seconds", 0, out=tmp_path, status=1)
    assert "--gradient-checkpointing, --lora-rank" in capsys.readouterr().err
    assert not (tmp_path / "model").exists()
    aphasia(*three_epochs, "--gradient-checkpointing", out=tmp_path)
    assert len(steps) == 4
    torch.testing.assert_close(weights(tmp_path), unbroken)


@pytest.mark.slow
@pytest.mark.skipif(local_cores() < 2, reason="needs two cores")
def test_zero_3_on_two_workers_reloads_whole(aphasia, three_epochs, unbroken, lessons, tmp_path):
    split = ["--workers", 2, "--zero-stage", 3, "--gradient-checkpointing"]
    aphasia(*three_epochs, *split, out=tmp_path)
    torch.testing.assert_close(weights(tmp_path), unbroken, atol=2e-4, rtol=0)
    read = aphasia("transcribe", lessons, "--model", tmp_path, out=tmp_path / "heard")
    assert len(read("transcripts.csv")) == 8


def test_every_unusable_utterance_is_reported(
    aphasia, save_network, write_chat, speech, lessons, tmp_path
):
    corpus = shutil.copytree(lessons, tmp_path / "corpus")
    faults = {
        "longer than the recognizer's 30 s": (0, 31_000, "a long one"),
        "too long for the utterance's time": (3_000, 3_200, "far more letters than frames"),
        "unintelligible": (3_000, 4_000, "the xxx"),
        "has no words": (3_000, 4_000, "&=laughs"),
        "lacks; trained without them": (3_000, 4_000, "the 中 boy"),
        "lacks; left out": (3_000, 4_000, "中"),
    }
    usable = [(3_000, 4_000, "café"), (3_000, 4_000, "bɪg@u [: pig]")]
    write_chat(corpus / "eve.cha", [*faults.values(), *usable])
    write_chat(corpus / "fay.cha", usable, language="deu")
    base = save_network(conv_dim=[16] * 7, hidden_size=64)
    read = aphasia("finetune", corpus, "--model", base, "--epochs", 1, out=tmp_path / "out")
    other, *problems = (row for row in read("problems.csv") if ".cha" in row["file"])
    assert "the language is 'deu'" in other["problem"]
    assert [int(row["line"]) for row in problems] == list(range(10, 10 + len(faults)))
    assert all(cause in row["problem"] for cause, row in zip(faults, problems, strict=True))


def test_given_splits_hold_and_a_second_tuning_tests_no_one_seen(aphasia, tuned, lessons, tmp_path):
    first = pl.read_csv(tuned / "splits.csv")
    (seen, _), (unseen,) = (first.filter(split=each)["person"] for each in ("train", "test"))
    given = first.select("person", split=pl.when(person=seen).then(pl.lit("test")))
    given.fill_null("train").write_csv(tmp_path / "given.csv")
    flags = ["--model", tuned, "--epochs", 1, "--splits", tmp_path / "given.csv"]
    read = aphasia("finetune", lessons, *flags, out=tmp_path / "out")
    splits = {row["person"]: row["split"] for row in read("splits.csv")}
    assert splits[seen] == "test"
    assert splits[unseen] != "test"
    assert "already been tuned on this test person" in read("problems.csv")[0]["problem"]


def test_a_short_run_keeps_the_padding_and_harm_is_reported(
    aphasia, tuned, small_whisper, lessons, tmp_path
):
    aphasia("finetune", lessons, "--model", small_whisper, "--epochs", 1, out=tmp_path / "a")
    assert not json.loads((tmp_path / "a/model/config.json").read_bytes())["takes_unpadded_audio"]
    harmful = ["--model", tuned, "--epochs", 1, "--learning-rate", 1]
    (problem,) = aphasia("finetune", lessons, *harmful, out=tmp_path / "b")("problems.csv")
    assert "errs more than its base" in problem["problem"]


def test_the_base_model_is_never_replaced(aphasia, tuned, lessons, capsys):
    aphasia("finetune", lessons, "--model", tuned, out=tuned, status=1)
    assert "would overwrite the model" in capsys.readouterr().err


def test_one_person_is_too_few(aphasia, small_whisper, lessons, tmp_path, capsys):
    aphasia("finetune", lessons / "ann.cha", "--model", small_whisper, out=tmp_path, status=1)
    assert "two people" in capsys.readouterr().err


@given(st.integers(0, 1000))
def test_splits_are_alike_in_severity_and_energy(seed):
    random = np.random.default_rng(seed)
    people = [Person(str(i), 20 + 70 * (i % 2), random.uniform(-40, -10)) for i in range(200)]
    splits = stratified(people, list(SHARES), seed)
    assert Counter(splits.values()) == {name: 2 * share for name, share in SHARES.items()}
    for split in SHARES:
        own = [each for each in people if splits[each.name] == split]
        assert abs(np.mean([each.aq for each in own]) - 55) < 5
        assert abs(np.mean([each.decibels for each in own]) + 25) < 4
