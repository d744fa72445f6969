"""`APHASIA_TEST_IMAGE` names a built image, or its sandbox folder. Run as an ordinary user."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from aphasia_dist import __version__


@pytest.mark.slow
def test_the_image_runs_the_main_job_with_kaldi(demo, tmp_path):
    if not (image := os.environ.get("APHASIA_TEST_IMAGE")):
        pytest.skip("APHASIA_TEST_IMAGE names no image")
    image = Path(image).absolute()
    described = json.loads(subprocess.check_output(["apptainer", "inspect", "--json", image]))
    assert described["data"]["attributes"]["labels"]["org.aphasia-dist.version"] == __version__
    inside = ["apptainer", "exec", "--userns", f"--bind={tmp_path}", image]
    demo[0].append("--engine=kaldi")
    for command in [["prefetch"], ["doctor", "--kaldi"], *demo]:
        subprocess.run([*inside, "aphasia", *command], cwd=tmp_path, check=True)
    assert (tmp_path / "assessment" / "assessment.csv").exists()
    assert subprocess.run([*inside, "touch", "/opt/aphasia/written"]).returncode


def test_the_kuberay_manifest_names_the_locked_ray(root):
    documents = yaml.safe_load_all((root / "cluster" / "kuberay.yaml").read_text())
    (cluster,) = (each for each in documents if each["kind"] == "RayCluster")
    assert f"ray=={cluster['spec']['rayVersion']}" in (root / "constraints.txt").read_text().split()
