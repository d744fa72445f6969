"""The tutorial's commands, as they stand on the page."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.manual.formats import assert_documented
from tests.manual.pages import ROOT, shell_commands

QUICK = ("inspect", "measures", "examples/make_bank.py")


def follow(commands, folder):
    """With --strict, since the page promises no problems."""
    (folder / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for words in commands:
        is_ours = words[0] == "aphasia"
        subprocess.run(words + ["--strict"] * is_ours, cwd=folder, env=environment, check=True)
        if is_ours:
            assert_documented(folder / words[words.index("--out") + 1], words[1])


def test_the_steps_that_hear_no_speech(tmp_path):
    commands = shell_commands("docs/tutorial.md")
    follow([words for words in commands if words[1] in QUICK], tmp_path)

    said = pl.read_csv(tmp_path / "study/inspect/utterances.csv").filter(speaker="PAR")
    assert (said["recording"].n_unique(), said["person"].n_unique()) == (26, 24)
    visits = said.filter(person="synth01").select("recording", "aq").unique(maintain_order=True)
    assert visits.rows() == [("synth01a", 41.5), ("synth01b", 52.0)]
    measures = pl.read_csv(tmp_path / "study/measures/measures.csv").filter(role="participant")
    assert not measures["speech_rate_z"].has_nulls()


@pytest.mark.slow
def test_every_step(tmp_path):
    follow(shell_commands("docs/tutorial.md"), tmp_path)

    (new,) = pl.read_csv(tmp_path / "out/assessment/assessment.csv").to_dicts()
    assert new["aq_low"] < 62 < new["aq_high"]
    assert pl.read_csv(tmp_path / "study/severity/predictions.csv")["person"].n_unique() == 16
    visits = pl.read_csv(tmp_path / "study/assessment/assessment.csv")
    assert visits["seen_in_training"].to_list() == [False] * 4
    assert not visits["predicted_aq"].has_nulls()
    summary = pl.read_csv(tmp_path / "study/benchmark/summary.csv")
    assert summary["people"].to_list() == [2, 2]
    assert summary["wer"].max() < 0.4  # two people are too few to say which is better
    assert "*PAR:" in (tmp_path / "study/heard/new_person.cha").read_text(encoding="utf-8")
