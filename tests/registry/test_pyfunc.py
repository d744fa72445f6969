import base64
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import aphasia_dist
from aphasia_dist.runtime.registry.stores import Store


@pytest.fixture(scope="module")
def load():
    """From the registry, as a user's program would."""
    import mlflow

    def load(name, **config):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", Store.for_models().address)
            patch.setattr(sys, "path", list(sys.path))
            return mlflow.pyfunc.load_model(name, model_config=config or None)

    return load


@pytest.fixture(scope="module")
def model(load, trained):
    return load("models:/aq@champion")


@pytest.fixture(scope="module")
def post(model):
    """To the application that `mlflow models serve` runs."""
    from fastapi.testclient import TestClient
    from mlflow.pyfunc import scoring_server

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("_MLFLOW_IS_IN_SERVING_ENVIRONMENT", "true")  # which it would leave set
        client = TestClient(scoring_server.init(model))
        yield lambda body: client.post("/invocations", json=body)


def encoded(content):
    return base64.b64encode(content).decode()


def test_the_results_are_the_commands(model, recording, assessed):
    (row,) = model.predict({"audio": recording.read_bytes()}).to_dict("records")
    (expected,) = aphasia_dist.read_table(assessed, "assessment").to_dicts()
    words = aphasia_dist.read_table(assessed, "suspects").select("start", "end", "word", "score")
    assert row.pop("suspects") == words.to_dicts() != []
    assert (row.pop("problems"), row.pop("seen_in_training")) == ([], None)
    assert row == {name: expected[name] for name in row}
    assert row["predicted_aq"] > 0


@pytest.mark.slow
def test_the_participant_is_chosen_or_named(load, model, example_corpus):
    interview = {"audio": (example_corpus / "synth01a.opus").read_bytes()}
    (row,) = model.predict(interview).to_dict("records")
    assert (row["voices"], row["participant_voice"]) == (2, 2)
    assert min(each["start"] for each in row["suspects"]) > 3  # after the examiner's question
    (row,) = load("models:/aq@champion", participant=1).predict(interview).to_dict("records")
    assert row["participant_voice"] == 1


def test_a_transcribers_results_are_the_commands(load, tuned, recording):
    (row,) = load("models:/words/1").predict({"audio": recording.read_bytes()}).to_dict("records")
    expected = aphasia_dist.transcribe(recording, tuned / "model")
    assert row["utterances"] == expected.select("start", "end", "text", "speaker").to_dicts() != []
    assert row["text"] == " ".join(expected["text"])


@pytest.mark.slow
def test_a_phone_recognizers_results_are_the_commands(
    load, tuned, example_corpus, recording, registry, leaks, tmp_path
):
    people = sorted(example_corpus.glob("synth0[2-7]a.cha"))
    settings = {"kind": "ctc", "encoder": "models:/words/1", "epochs": 1, "register": "phones"}
    with pytest.warns(aphasia_dist.ProblemsWarning):  # it has learned nothing
        aphasia_dist.train_recognizer(people, out=tmp_path / "trained", **settings)
    assert leaks(registry) == set()
    assert {"bigram.json.sealed", "lexicon.txt.sealed"} <= {p.name for p in registry.rglob("*")}

    (row,) = load("models:/phones/1").predict({"audio": recording.read_bytes()}).to_dict("records")
    spoken = pd.DataFrame(row["utterances"])
    spoken.assign(audio=recording, speaker="new", text="a").to_csv(tmp_path / "new.csv")
    expected = aphasia_dist.extract(
        tmp_path / "new.csv", recognizer="models:/phones/1", out=tmp_path / "features"
    )
    assert list(spoken["mismatch"]) == list(expected["mismatch"])
    assert row["mismatch"] == expected["mismatch"].mean()


def test_each_of_mlflows_formats_is_taken_at_once(post, model, recording):
    audio = encoded(recording.read_bytes())
    bodies = [
        {"dataframe_records": [{"audio": audio}]},
        {"dataframe_split": {"columns": ["audio"], "data": [[audio]]}},
        {"inputs": {"audio": [audio]}},
        {"inputs": [audio]},
        {"instances": [{"audio": audio}]},
    ]
    with ThreadPoolExecutor(3) as pool:
        answers = [each.json() for each in pool.map(post, bodies)]
    expected = model.predict(pd.DataFrame({"audio": [recording.read_bytes()]})).to_dict("records")
    assert answers == [{"predictions": expected}] * len(bodies)


def test_one_bad_recording_costs_only_its_row(post, recording, write_media, tmp_path):
    silence = write_media(tmp_path / "silence.wav", np.zeros(16_000)).read_bytes()
    contents = [b"\xff not audio", silence, recording.read_bytes()[:-2000]]
    answer = post({"dataframe_records": [{"audio": encoded(each)} for each in contents]})
    bad, silent, cut = json.loads(answer.text, parse_constant=pytest.fail)["predictions"]
    assert (bad["predicted_aq"], silent["predicted_aq"]) == (None, None)
    assert "cannot be read" in bad["problems"][0]
    assert "too little speech" in silent["no_estimate"]
    assert "truncated" in cut["problems"][0]
    assert "could not be used" in cut["caution"]


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "file://{}",
        "ffconcat version 1.0\nfile '{}'\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:60\n#EXTINF:60,\nfile://{}\n#EXT-X-ENDLIST\n",
        "",
    ],
)
def test_a_file_on_the_server_is_never_opened(post, speech, write_media, tmp_path, text):
    text = text.format(write_media(tmp_path / "private.mp3", speech[:48_000]))
    answer = post({"dataframe_records": [{"audio": encoded(text.encode())}]})
    assert answer.status_code == 400
    assert "never its path or URL" in answer.text
    assert post({"dataframe_records": [{"audio": text}]}).status_code == 400
    assert post({"inputs": [text]}).status_code == 400


def test_the_requirements_name_nothing_of_training(pulled):
    names = {line.partition("==")[0] for line in (pulled / "requirements.txt").read_text().split()}
    assert {"mlflow", "torch", "av"} <= names
    assert not [name for name in names for word in ("ray", "deepspeed", "kaldi") if word in name]
