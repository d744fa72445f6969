import getpass
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from aphasia_dist.cli.main import main
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.registry import stores
from aphasia_dist.runtime.registry.copies import fetch
from aphasia_dist.runtime.run_record import TrialRecord
from aphasia_dist.runtime.tracking import log_run, log_sweep
from aphasia_dist.settings.model_names import ModelName
from aphasia_dist.settings.schema import setting
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.training.run import Curves
from benchmarks.serving import listening

PERSON = "marchetti07b"


@dataclass(frozen=True, kw_only=True)
class Revealing(TrainingSettings):
    corpus: Path = setting("", Path("/clinic") / PERSON)
    group: tuple[str, ...] = setting("", (PERSON,))


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    folder = tmp_path / PERSON
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_text("weights")
    (folder / "people.txt").write_text(PERSON)
    monkeypatch.chdir(folder)
    return folder


def log(out, model, **settings):
    curves = {"fold-1": Curves([0.9, 0.5], [0.6, 0.7])}
    return log_run(out, "severity", Revealing(epochs=7, **settings), {"auc": 0.9}, curves, model)


def runs_in(address, experiment):
    from mlflow import MlflowClient

    client = MlflowClient(address)
    return client, client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def check_store(address, folder, runs):
    client, found = runs_in(address, "severity")
    assert [run.info.status for run in found] == ["FINISHED"] * runs
    run = found[0]
    assert run.data.params["epochs"] == "7"
    assert run.data.metrics["auc"] == 0.9
    history = client.get_metric_history(run.info.run_id, "fold-1/loss")
    assert sorted((point.step, point.value) for point in history) == [(1, 0.9), (2, 0.5)]
    assert set(run.data.tags) == {"version", "record", "mlflow.runName", "mlflow.note.content"}
    assert run.info.user_id != getpass.getuser()
    assert len(list(folder.rglob("model.safetensors"))) == runs
    # The record beside a local store is the user's own file, and is never sent whole.
    files = (p for p in folder.rglob("*") if p.is_file() and p.name != "mlflow-run.json")
    stored = b"".join(path.read_bytes() for path in files)
    assert PERSON.encode() not in stored
    assert b"/clinic" not in stored
    return stored


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_runs_logged_at_once_share_a_store_under_out(tmp_path, model):
    out = tmp_path / "results é 1"
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(log, [out] * 3, [model] * 3)) == [[]] * 3
    check_store(f"sqlite:///{out}/mlflow.db", out, runs=3)
    assert len(list(model.iterdir())) == 3
    assert set(tmp_path.iterdir()) == {out, model}


def test_a_model_waits_for_a_server_that_is_down(tmp_path, model, monkeypatch, capsys):
    out, served = tmp_path / "out", tmp_path / "served"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{free_port()}")
    (problem,) = log(out, model, register="late")
    assert "the model is saved" in problem.problem
    assert f"aphasia models log {out}" in problem.problem
    assert main(["models", "log", str(out)]) == 1
    assert "secret" not in str(problem) + capsys.readouterr().err

    served.mkdir()
    database = shutil.copy(stores.empty_database(), served / "mlflow.db")
    arguments = ["server", "--workers=1", f"--backend-store-uri=sqlite:///{database}"]
    no_jobs = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with listening(Path(sys.executable), arguments, served, no_jobs) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        for _ in range(2):
            assert main(["models", "log", str(out)]) == 0
            assert "Registered models:/late/1" in capsys.readouterr().out
        assert str(tmp_path).encode() not in check_store(address, served, runs=1)
        found = fetch(ModelName("late"))
    assert (found.copy / "people.txt").read_text() == PERSON
    assert not (out / "mlflow.db").exists()

    assert fetch(found) == found
    with pytest.raises(UserError, match=r"refused.*This machine has models:/late/1"):
        fetch(ModelName("late", alias="champion"))


def test_a_run_that_was_half_sent_is_sent_anew(tmp_path, model):
    out = tmp_path / "out"
    (out / "mlartifacts").parent.mkdir()
    (out / "mlartifacts").write_text("in the way")
    assert len(log(out, model)) == 1
    (out / "mlartifacts").unlink()
    assert main(["models", "log", str(out)]) == 0
    check_store(f"sqlite:///{out}/mlflow.db", out, runs=1)


def test_a_sweep_is_one_parent_with_a_child_for_each_trial(tmp_path):
    def sweep(trials, metrics=None, digest="a"):
        assert log_sweep(tmp_path, "tune", [Revealing()], trials, metrics, digest=digest) == []
        return runs_in(f"sqlite:///{tmp_path}/mlflow.db", "tune")[1]

    first = TrialRecord(
        0, {"epochs": 3, "group": PERSON}, {"score": 0.5, "undefined": float("nan")}
    )
    sweep([first, TrialRecord(1, {}, {}, status="failed")])
    later = [first, TrialRecord(1, {}, {"score": 0.6}), TrialRecord(2, {}, {}, status="failed")]
    runs = {run.info.run_name: run for run in sweep(later, {"test_score": 0.7})}
    parent = runs.pop("sweep")
    assert parent.data.metrics == {"ended_trials": 3, "test_score": 0.7}
    assert {run.data.tags["mlflow.parentRunId"] for run in runs.values()} == {parent.info.run_id}
    assert {name: run.info.status for name, run in runs.items()} == {
        "trial-0": "FINISHED",
        "trial-1": "FINISHED",
        "trial-2": "FAILED",
    }
    assert runs["trial-0"].data.params == {"epochs": "3"}
    assert main(["models", "log", str(tmp_path)]) == 0
    assert len(sweep([first], digest="b")) == 4 + 2


def test_a_server_that_never_answers_is_given_up(tmp_path, model, monkeypatch):
    monkeypatch.setattr(stores, "FIRST_ANSWER_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        (problem,) = log(tmp_path, model)
    assert "no answer" in problem.problem


def test_a_damaged_database_is_a_problem(tmp_path, model):
    (tmp_path / "mlflow.db").write_text("not a database, though it is named as one")
    start = time.monotonic()
    assert len(log(tmp_path, model)) == 1
    assert time.monotonic() - start < 20


def test_a_deleted_experiment_is_named(tmp_path, model):
    assert log(tmp_path / "out", model) == []
    client, (run,) = runs_in(stores.Store.for_runs(tmp_path / "out").address, "severity")
    client.delete_experiment(run.info.experiment_id)
    (problem,) = log(tmp_path / "out", model)
    assert "its experiment 'severity' is deleted" in problem.problem
