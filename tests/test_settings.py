import subprocess
import sys
from pathlib import Path

import pytest

from aphasia_dist.cli.arguments import parse
from aphasia_dist.problems import UserError
from aphasia_dist.settings.extract import ExtractSettings


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_flag_overrides_the_file():
    Path("aphasia.toml").write_text(
        '\ufeff[Extract]\ncorpus = "c"\nout = "o"\nbeam = 9\nlm-scale = 2\nstrict = true\n'
    )
    _, settings = parse(["extract", "--beam", "14", "--no-strict", "--task", "a", "--task", "b"])
    expected = {"corpus": "c", "out": "o", "beam": 14, "lm_scale": 2, "task": ["a", "b"]}
    assert settings == ExtractSettings(**expected)


def test_zero_on_the_command_line_overrides_the_file():
    Path("aphasia.toml").write_text("[extract]\nlm_scale = 2\n")
    assert parse(["extract", "c", "--out", "o", "--lm-scale", "0"])[1].lm_scale == 0


def test_paths_in_a_file_start_from_its_folder():
    Path("study").mkdir()
    Path("study/s.toml").write_text('[inspect]\ncorpus = ["a", "/b"]\nout = "o"\n')
    _, settings = parse(["inspect", "--config", "study/s.toml"])
    assert (settings.corpus, settings.out) == ((Path("study/a"), Path("/b")), Path("study/o"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[extract]\nrecogniser = "x"', "unknown setting 'recogniser'.*did you mean 'recognizer'"),
        ("[extarct]", r"did you mean \[extract\]"),
        ('out = "o"', "must stand under a table"),
        ('[extract]\nbeam = "wide"', "'beam'.*takes a number"),
        ("[extract]\nbeam = nan", "between 1 and 40"),
        ("[extract]\nworkers = 1.5", "whole number"),
        ('[extract]\nstrict = "no"', "true or false"),
        ('[extract]\nengine = "htk"', "one of native, kaldi"),
        ("[extract]\nout = o", "line 2"),
    ],
)
def test_a_mistake_in_the_file_is_named(content, message):
    Path("aphasia.toml").write_text(content)
    with pytest.raises(UserError, match=f"aphasia.toml.*{message}"):
        parse(["extract", "c", "--out", "o"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("extract c --out o --recogniser x", "did you mean --recognizer"),
        ("extrakt", "did you mean 'extract'"),
        ("extract c", "--out is missing"),
        ("extract --out o", "CORPUS is missing"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(arguments, message):
    with pytest.raises(UserError, match=message):
        parse(arguments.split())


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "aphasia_dist", "extract", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--lm-text" in done.stdout
    assert "argparse" in imported
    assert not imported & {"numpy", "polars", "torch", "ray"}
