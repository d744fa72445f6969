"""The commands, on NeMo's and SpeechBrain's models."""

import polars as pl
import pytest
import torch
from safetensors.torch import load_file

from aphasia_dist.acoustic.backbone import backbone_of
from aphasia_dist.acoustic.checkpoint import find_checkpoint
from aphasia_dist.cli.main import main
from aphasia_dist.runtime.cluster import local_cores, ray_session


def run(command, corpus, out, *flags):
    assert main([command, str(corpus), "--out", str(out), "--device", "cpu", *map(str, flags)]) == 0


def changed_weights(source, out):
    before, after = (find_checkpoint(str(each)).weight_files[0] for each in (source, out))
    before, after = load_file(before), load_file(after)
    assert before.keys() == after.keys()
    return {name for name in before if not torch.equal(before[name], after[name])}


class TestTwoWorkers:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def ray_cluster(cls):
        if local_cores() < 2:
            pytest.skip("needs two cores")
        with ray_session(2):
            yield

    @pytest.mark.slow
    @pytest.mark.parametrize("toolkit", ["nemo", "speechbrain"])
    def test_they_train_save_reload_transcribe_and_export(
        self, toolkit, table, all_speech, by_toolkit, tmp_path, request
    ):
        source, new = request.getfixturevalue(toolkit), all_speech.waves[-1]
        stock = backbone_of(find_checkpoint(str(source))).transcriber("cpu", "fp32")
        assert stock([new])[0].text.lower() != all_speech.texts[-1]
        tuned, heard = tmp_path / "tuned", tmp_path / "heard"
        flags = "--workers 2 --epochs 40 --learning-rate 8e-3 --patience 40 --dropout 0 --export"
        run("finetune", table, tuned, "--model", source, "--precision", "fp32", *flags.split())
        run("transcribe", table, heard, "--model", tuned / "model")
        assert pl.read_csv(heard / "transcripts.csv")["text"].to_list() == all_speech.texts * 2
        kinds = {path.suffix for path in (tuned / "model").iterdir()}
        assert kinds == {".json", ".safetensors", ".model"}

        assert by_toolkit(tuned / "export", new)[1] == all_speech.texts[-1]
        assert not changed_weights(tuned / "export", tuned)


def test_lora_with_checkpointing_changes_only_the_layers(source, table, tmp_path):
    flags = "--lora-rank 4 --gradient-checkpointing --epochs 3 --runner process"
    run("finetune", table, tmp_path, "--model", source, *flags.split())
    changed = changed_weights(source, tmp_path)
    assert any(name.endswith(".weight") for name in changed)
    assert all(".layers." in name for name in changed)


def test_the_front_end_stays_frozen_at_first(source, table, tmp_path):
    run("finetune", table, tmp_path, "--model", source, "--epochs", 2, "--runner", "process")
    changed = changed_weights(source, tmp_path)
    assert any(".layers." in name for name in changed)
    assert not any(name.startswith(("cnn.", "encoder.pre_encode.")) for name in changed)


def test_extract_takes_the_ctc_head(source, table, all_speech, tmp_path):
    (text := tmp_path / "text.txt").write_text("\n".join(all_speech.texts))
    run("extract", table, tmp_path / "out", "--recognizer", source, "--lm-text", text)
    mismatch = pl.read_parquet(tmp_path / "out" / "utterances.parquet")["mismatch"]
    assert len(mismatch) == 6
    assert max(mismatch[:2]) < mismatch[2] / 2
