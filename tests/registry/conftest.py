import contextlib
import io
import sys
from pathlib import Path

import pytest

import aphasia_dist
from aphasia_dist.cli.main import main
from aphasia_dist.runtime.registry.stores import empty_database
from benchmarks.serving import listening

# What a lab's own language model is made of, with a name that no dictionary has.
LAB_TEXT = ("my neighbour zebulonia drove me there", "the lazy dog sleeps by quarrington wood")


@pytest.fixture(scope="package", autouse=True)
def registry(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("APHASIA_REGISTRY", str(folder := tmp_path_factory.mktemp("registry")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.delenv("MLFLOW_REGISTRY_URI", raising=False)
        yield folder


@pytest.fixture(scope="package")
def aphasia():
    """Run a command, and return all that it printed."""

    def aphasia(*arguments, status=0):
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            assert main(list(map(str, arguments))) == status, printed.getvalue()
        return printed.getvalue()

    return aphasia


@pytest.fixture(scope="package")
def recording(example_corpus):
    return example_corpus.parent / "new_person.opus"


@pytest.fixture(scope="package")
def network(save_network):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "conv_dim": [16] * 7}
    return save_network(num_conv_pos_embeddings=16, num_conv_pos_embedding_groups=2, **sizes)


@pytest.fixture(scope="package")
def features(tmp_path_factory, example_corpus, network):
    folder = tmp_path_factory.mktemp("features")
    (folder / "text.txt").write_text("\n".join(LAB_TEXT))
    settings = {"recognizer": network, "lm_text": folder / "text.txt", "precision": "fp32"}
    aphasia_dist.extract(sorted(example_corpus.glob("*a.cha"))[:12], out=folder, **settings)
    return folder


@pytest.fixture(scope="package")
def trained(tmp_path_factory, aphasia, features):
    """The --out of models:/aq/1, which is the champion."""
    out = tmp_path_factory.mktemp("trained")
    printed = aphasia("train-severity", features, "--folds", 2, "--out", out, "--register", "aq")
    assert "Registered models:/aq/1" in printed
    aphasia("models", "promote", "aq", 1, "champion")
    return out


@pytest.fixture(scope="package")
def pulled(tmp_path_factory, aphasia, trained):
    folder = tmp_path_factory.mktemp("pulled")
    aphasia("models", "pull", "models:/aq@champion", "--out", folder)
    return folder


@pytest.fixture(scope="package")
def assessed(tmp_path_factory, aphasia, trained, recording):
    """The --out of `assess` with the trained folder itself."""
    out = tmp_path_factory.mktemp("assessed")
    aphasia("assess", recording, "--model", trained / "model", "--out", out)
    return out


@pytest.fixture(scope="package")
def tuned(tmp_path_factory, aphasia, example_corpus, network):
    """The --out of models:/words/1."""
    out, people = tmp_path_factory.mktemp("tuned"), sorted(example_corpus.glob("synth0[2-4]a.cha"))
    quick = ["--epochs", 1, "--learning-rate", 1e-6, "--precision", "fp32", "--paper"]
    aphasia("finetune", *people, "--model", network, *quick, "--out", out, "--register", "words")
    return out


@pytest.fixture(scope="package")
def leaks(example_corpus, tmp_path_factory):
    """Which of the corpus's ids, sentences and paths, or the lab's words, a folder's files hold."""
    table = aphasia_dist.inspect(example_corpus)
    sentences = [text for text in table["text"].drop_nulls() if len(text.split()) > 3]
    secrets = {*table["person"], *table["recording"], *sentences, *LAB_TEXT}
    secrets |= {
        "zebulonia",
        "quarrington",
        str(example_corpus),
        str(Path(aphasia_dist.__file__).parent),
    }
    assert len(secrets) > 100
    # numpy keeps a graph's words in UTF-32.
    forms = {each.lower().encode(code): each for each in secrets for code in ("utf-8", "utf-32-le")}

    def leaks(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        stored = b"\n".join({bytes(path).lower() + path.read_bytes().lower() for path in files})
        return {secret for form, secret in forms.items() if form in stored}

    return leaks


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The folder of a real `mlflow server`, which MLFLOW_TRACKING_URI names."""
    folder = tmp_path / "server"
    folder.mkdir()
    (folder / "mlflow.db").write_bytes(empty_database().read_bytes())
    arguments = ["server", "--workers=1", f"--backend-store-uri=sqlite:///{folder}/mlflow.db"]
    no_jobs = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with listening(Path(sys.executable), arguments, folder, no_jobs) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        yield folder
