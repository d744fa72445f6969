"""Installing with no checkout at hand."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from pkgutil import iter_modules

import pytest

from aphasia_dist import workflows
from aphasia_dist.cli.commands import COMMANDS

UV = [Path(sys.executable).with_name("uv"), "--quiet", "--system-certs"]
SHIPPED_BESIDE = ("constraints.txt", "cluster", "containers", "jobs")
TRAINING_STACK = ("ray", "deepspeed", "mlflow", "sklearn", "optuna")
OTHER_EXTRAS = (
    "matplotlib",
    "pandas",
    "psutil",
    "pyarrow",
    "rattler",
    "scipy",
    "spacy",
)
OTHER_EXTRAS += ("pycantonese", "threadpoolctl", "xlsxwriter")


@pytest.fixture(scope="module")
def source(root, tmp_path_factory):
    """A copy, since setuptools leaves files where it builds, and ships those of earlier builds."""
    folder = tmp_path_factory.mktemp("source")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=root, text=True).split("\0"):
        if (root / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, folder / name)
    for step in ("init", "add --all", "commit --no-gpg-sign --message=copy"):
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *step.split()]
        subprocess.run(git, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = ["build", "--no-build-isolation", f"--python={sys.executable}", f"--out-dir={folder}"]
    subprocess.run([*UV, *build, source], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture
def demo(demo, tmp_path):
    """With half the people."""
    for transcript in sorted(tmp_path.glob("corpus/*.cha"))[1::2]:
        transcript.unlink()
    return demo


@pytest.fixture
def install(root, tmp_path):
    """Install into a new environment, and return a way to run its programs in `tmp_path`."""
    programs = tmp_path / "venv" / "bin"
    environment = os.environ | {"PATH": f"{programs}:{os.defpath}", "PYTHONPATH": ""}

    def run(*command, status=0):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == status, done.stderr.decode()
        return (done.stdout + done.stderr).decode()

    def install(requirement):
        subprocess.run([*UV, "venv", f"--python={sys.executable}", programs.parent], check=True)
        options = [f"--python={programs / 'python'}", f"--constraint={root / 'constraints.txt'}"]
        subprocess.run([*UV, "pip", "install", *options, requirement], check=True)
        return run

    yield install
    shutil.rmtree(programs.parent, ignore_errors=True)


def test_the_wheel_holds_every_file_that_it_needs(source, wheel):
    def tracked(*places):
        listing = subprocess.check_output(["git", "ls-files", *places], cwd=source, text=True)
        return set(listing.splitlines())

    with zipfile.ZipFile(wheel) as archive:
        modes = {
            each.filename.rpartition("/share/aphasia-dist/")[2]: each.external_attr >> 16
            for each in archive.infolist()
        }
    assert tracked("aphasia_dist", *SHIPPED_BESIDE) - set(modes) == set()
    assert all(modes[job] & 0o100 for job in tracked("jobs"))


@pytest.mark.slow
def test_a_lab_installs_from_a_git_url(source, install, demo, tmp_path):
    run = install(f"aphasia-dist[clinical,cluster,kaldi,train] @ git+{source.as_uri()}")
    run("aphasia", "prefetch", "--kaldi")
    run("aphasia", "doctor", "--kaldi")
    job = "venv/share/aphasia-dist/jobs/extract.py"
    run(job, "corpus/synth01a.cha", "--engine=kaldi", "--out=by-kaldi")
    for command in demo:
        run("aphasia", *command)
    assert (tmp_path / "assessment" / "report.html").exists()


@pytest.mark.slow
def test_a_clinic_installs_the_wheel_with_no_training_stack(wheel, install, demo, tmp_path):
    run, (extract, train, assess) = install(wheel), demo
    for module in TRAINING_STACK:
        assert "ModuleNotFoundError" in run("python", "-c", f"import {module}", status=1)
    run("aphasia", "prefetch", "openai/whisper-tiny")
    run("aphasia", "doctor")
    run("aphasia", *extract)
    for command in (
        train,
        [*extract[:2], "--out=o", "--runner=ray"],
        ["finetune", "corpus", "--model=openai/whisper-tiny", "--out=o"],
        ["train-recognizer", "corpus", "--kind=ctc", "--out=o"],
        ["benchmark", "corpus", "--model=openai/whisper-tiny", "--out=o"],
        ["measures", "corpus", "--out=o"],
        ["tune", *train],
        ["models", "list"],
    ):
        (line,) = run("aphasia", *command, status=1).splitlines()
        assert "run pip install" in line
    run(sys.executable, "-m", "aphasia_dist", *train)  # as the lab does
    run("aphasia", *assess)
    run("aphasia", "transcribe", "new_person.opus", "--model=openai/whisper-tiny", "--out=heard")
    assert (tmp_path / "assessment" / "report.html").exists()
    assert (tmp_path / "heard" / "new_person.cha").exists()


def test_no_command_imports_an_extra_before_it_can_name_it():
    commands = {re.sub("[- ]", "_", name) for name in COMMANDS} | {"models"}
    modules = [each.name for each in iter_modules(workflows.__path__) if each.name in commands]
    lines = ["import sys", f"sys.modules.update(dict.fromkeys({TRAINING_STACK + OTHER_EXTRAS}))"]
    lines += [f"import aphasia_dist.workflows.{module}" for module in modules]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], check=True)
