import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from aphasia_dist.cli.main import main
from tests.extract.conftest import samples, small_flags, unbroken  # noqa: F401
from tests.slurm.cluster import running_slurm

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "ip", "nsenter")


@pytest.fixture(scope="module")
def slurm():
    if not all(map(shutil.which, PROGRAMS)) or os.geteuid():
        assert not (os.environ.get("CI") and os.geteuid() == 0), "`.ci/run` installs Slurm"
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2")
    if subprocess.run(["unshare", "--net", "--mount", "true"]).returncode:
        pytest.skip("this machine allows no namespaces")
    # Not pytest's folder, which is too deep for Slurm's sockets.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, running_slurm(Path(folder)) as slurm:
        yield slurm


@pytest.fixture(scope="session")
def finetuning(example_corpus, save_network):
    """A command whose result is the same on any number of workers, and its flags for two."""
    sizes = {"hidden_size": 32, "intermediate_size": 32, "conv_dim": [16] * 7}
    sizes["feat_extract_norm"] = "layer"  # the usual norm depends on how each worker pads its share
    model = save_network(**sizes, num_conv_pos_embeddings=16, num_conv_pos_embedding_groups=2)
    exact = ["--dropout=0", "--no-masking", "--precision=fp32", "--frozen-epochs=0", "--epochs=4"]
    corpus = map(str, example_corpus.glob("synth0[1-5]a.cha"))
    return ["finetune", *corpus, f"--model={model}", "--batch-size=4", *exact]


@pytest.fixture(scope="session")
def assert_as_unbroken(finetuning, tmp_path_factory):
    plain = tmp_path_factory.mktemp("plain")
    assert main([*finetuning, f"--out={plain}"]) == 0

    def assert_as_unbroken(out):
        weights = [load_file(each / "model" / "model.safetensors") for each in (out, plain)]
        torch.testing.assert_close(*weights, atol=1e-4, rtol=0)

    return assert_as_unbroken
