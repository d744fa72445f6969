"""What `aphasia submit` does before it meets Slurm."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from aphasia_dist.cli.main import main
from aphasia_dist.runtime.node import Resources
from aphasia_dist.settings.submit import SubmitSettings
from aphasia_dist.slurm.grant import granted


@pytest.fixture
def submit(tmp_path, monkeypatch, capsys, example_corpus):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    shutil.copy(example_corpus / "synth01a.cha", tmp_path / "corpus")

    def submit(*flags, job=("extract", "corpus", "--out", "out"), status=0):
        assert main(["submit", *map(str, [*flags, *job])]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return submit


def options_of(script):
    lines = [line.split(" ", 1)[1] for line in script.splitlines() if line.startswith("#SBATCH")]
    return dict(line.removeprefix("--").partition("=")[::2] for line in lines)


def test_a_dry_run_prints_a_script_for_four_a100s_a_node_and_makes_nothing(submit, tmp_path):
    (tmp_path / "image.sif").touch()
    script = submit("--dry-run", "--site=A100", "--nodes=3", "--image=image.sif", "--after=7")
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    options = options_of(script)
    assert (options["gres"], options["nodes"]) == ("gpu:a100:4", "3")
    assert options["dependency"] == "afterok:7"
    assert "apptainer exec" in script
    assert "--nv" in script
    assert not (tmp_path / "out").exists()


def test_flags_override_the_table_which_overrides_the_profile(submit, tmp_path):
    (tmp_path / "site.toml").write_text('Partition = "a"\naccount = "a"\ngpu-type = "a"\ngpus = 1')
    table = 'site = "site.toml"\naccount = "b"\ngpu_type = "b"'
    (tmp_path / "aphasia.toml").write_text(f'[submit]\n{table}\n[extract]\nout = "out"')
    options = options_of(submit(job=["extract", "corpus", "--gpu-type", "c", "--dry-run"]))
    assert [options[key] for key in ("partition", "account", "gres")] == ["a", "b", "gpu:c:1"]


def test_media_that_a_table_names_elsewhere_is_mounted_and_must_be_shared(
    submit, tmp_path, example_corpus
):
    (tmp_path / "image.sif").touch()
    audio = example_corpus / "synth01a.opus"
    (tmp_path / "table.csv").write_text(f"audio,text,speaker\n{audio},hello,ann\n")
    job = ["extract", "table.csv", "--out=out", "--dry-run", "--image=image.sif"]
    assert f"src={example_corpus}," in submit(job=job)
    assert f"cannot see {example_corpus}" in submit(f"--shared={tmp_path}", job=job, status=1)


def test_a_corpus_that_an_earlier_job_is_to_write_may_be_empty(submit, tmp_path):
    (tmp_path / "aligned").mkdir()
    job = ["extract", "aligned", "--out=out", "--dry-run"]
    assert "holds no recordings" in submit(job=job, status=1)
    assert "afterok:7" in submit("--after=7", job=job)


def test_settings_mean_what_they_do_elsewhere(submit):
    script = submit("--dry-run", "--scratch=~/s", "--memory=1.5 gb", "--gpus=4", job=["doctor"])
    assert f"scratch={Path.home()}/s\n" in script
    assert options_of(script)["mem"] == "1536M"
    assert "doctor --gpus=4" in script


def test_users_text_stays_text(submit, tmp_path):
    name = "a b,c:'$(touch x)'`touch y`"
    shutil.copytree(tmp_path / "corpus", tmp_path / name)
    script = submit("--dry-run", "--scratch", f"/{name}/$USER", job=["inspect", name, "--out=o"])
    head = next(line for line in script.splitlines() if " head " in line)
    assert name in shlex.split(head)
    line = next(line for line in script.splitlines() if line.startswith("scratch="))
    shell = ["bash", "-c", f'USER=me; {line}; printf %s "$scratch"']
    assert subprocess.check_output(shell, text=True) == f"/{name}/me"
    assert "line break" in submit("--dry-run", "--account", "a\ntouch x", status=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--image=none.sif extract corpus --out=o", "the image none.sif does not exist"),
        ("extract none --out=o", "none does not exist"),
        ("extract corpus --out=/elsewhere --shared=.", "the nodes cannot see /elsewhere"),
        ("extract corpus --out=o --bean=3", "did you mean --beam"),
        ("--node=2 extract corpus --out=o", "did you mean --nodes"),
        ("tune finetune corpus --out=o", "--model is missing"),
        ("--site=h100 cluster", "neither a file nor one of: a100"),
        ("--time=4h cluster", "--time takes"),
        ("--time=4:00 cluster", "leaves no time to work"),
        ("--after=last cluster", "number of a Slurm job"),
        ("doctor --partiton=short", "did you mean --partition"),
        ("--out o extract corpus", "flags follow its name"),
        ("--memory=64 cluster", "with its unit"),
        ("extract corpus --out=o --device=cuda", "give --gpus"),
        ("aphasia prefetch", "on the login node itself"),
        ("", "name what to run"),
    ],
)
def test_bad_input_is_refused_on_the_login_node(submit, arguments, cause):
    assert cause in submit("--dry-run", job=arguments.split(), status=1)


def test_a_model_that_the_nodes_could_not_download_is_named(submit):
    job = ["transcribe", "corpus", "--out=o", "--model=nobody/nothing", "--voices=1"]
    assert "`aphasia prefetch nobody/nothing`" in submit(job=job, status=1)


@pytest.mark.parametrize(
    ("time", "minutes"),
    [("90", 90), ("90:30", 90.5), ("1:30:00", 90), ("1-2", 1560), ("0-1:5", 65)],
)
def test_time_is_read_as_slurm_reads_it(time, minutes):
    assert SubmitSettings(time=time).limit_seconds == 60 * minutes


def test_ray_is_given_the_granted_part_of_a_node(monkeypatch):
    for name in [name for name in os.environ if name.startswith("SLURM")]:
        monkeypatch.delenv(name)
    variables = {"SLURM_CPUS_ON_NODE": "1", "SLURM_MEM_PER_CPU": "2048"}
    for name, value in (variables | {"CUDA_VISIBLE_DEVICES": "2,3"}).items():
        monkeypatch.setenv(name, value)
    assert granted() == Resources(cores=1, gpus=2, memory_bytes=2**31)
