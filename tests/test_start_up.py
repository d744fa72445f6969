"""Light commands wait for no library that they do not use."""

import subprocess
import sys
from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[1] / "examples" / "corpus" / "synth01a.cha"
HEAVY = {"torch", "ray", "numba", "transformers", "deepspeed", "mlflow"}


def loaded_by(code):
    listing = "import sys; print(*(name for name, module in sys.modules.items() if module))"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{listing}"], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_help_loads_no_library_of_numbers():
    code = "from aphasia_dist.cli.main import main\ntry: main(['--help'])\nexcept SystemExit: pass"
    assert not loaded_by(code) & {*HEAVY, "numpy", "polars"}


def test_tagging_with_spacy_loads_no_torch(tmp_path):
    arguments = ["measures", str(CORPUS), "--morphology=spacy", f"--out={tmp_path}"]
    loaded = loaded_by(f"from aphasia_dist.cli.main import main; assert not main({arguments})")
    assert "spacy" in loaded
    assert not loaded & HEAVY


def test_the_python_functions_are_as_light():
    calls = "; ".join(f"aphasia_dist.{name}({str(CORPUS)!r})" for name in ("inspect", "measures"))
    assert not loaded_by(f"import aphasia_dist; {calls}") & HEAVY


@pytest.mark.parametrize("workflow", ["models", "train_severity"])
def test_commands_without_a_network_load_no_torch(workflow):
    assert not loaded_by(f"import aphasia_dist.workflows.{workflow}") & HEAVY
