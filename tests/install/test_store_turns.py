"""On a network file system, SQLite is safe only while one process at a time has it open."""

import shutil
import subprocess
import sys

import psutil
import pytest

from aphasia_dist.runtime.registry.stores import Store, empty_database

SECOND_JOB = """
import mlflow.store.tracking.sqlalchemy_store
from aphasia_dist.runtime.registry.stores import Store

print("ready", flush=True)
with Store.for_models().client() as client:
    client.create_experiment("second")
"""


@pytest.mark.parametrize("is_named_by_address", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_jobs_take_turns_at_a_shared_store(tmp_path, monkeypatch, is_named_by_address):
    database = tmp_path / "mlflow.db"
    shutil.copyfile(empty_database(), database)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("APHASIA_REGISTRY", str(tmp_path))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{database}" * is_named_by_address)
    with Store.for_models().client() as client:
        second = subprocess.Popen([sys.executable, "-c", SECOND_JOB], stdout=subprocess.PIPE)
        second.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            second.wait(3)
        assert client.get_experiment_by_name("second") is None
    assert str(database) not in [each.path for each in psutil.Process().open_files()]
    second.communicate(timeout=120)
    with Store.for_models().client() as client:
        assert client.get_experiment_by_name("second")
