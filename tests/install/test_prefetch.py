import json
import subprocess
import sys
from pathlib import Path

import pytest

from aphasia_dist.cli.arguments import parse
from aphasia_dist.workflows.needed_models import missing_models, wanted_models

WAV2VEC2, SPEAKER = "facebook/wav2vec2-base-960h", "speaker-model"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("inspect c", []),
        ("extract c", [WAV2VEC2]),
        ("align c --recognizer lab/cached", []),
        ("extract c --recognizer models:/phones@champion", []),
        ("finetune c --model whisper", ["whisper"]),
        ("benchmark c --model lab/cached --model lab/other --model lab/other", ["lab/other"]),
        ("benchmark c --model tuned/model --model ./later --model a/b/c", []),
        ("train-recognizer c --kind ctc", [WAV2VEC2]),
        ("train-recognizer c --kind ctc --language yue", ["openai/whisper-small"]),
        ("train-recognizer c --kind tdnn-blstm", []),
        ("train-severity features not-yet-written", ["lab/other"]),
        ("assess a.wav --model lab/other", [SPEAKER]),
        ("transcribe a.wav --model lab/other --voices 1", ["lab/other"]),
    ],
)
def test_what_a_command_would_download(hub, line, expected):
    hub("lab/cached")
    Path("features").mkdir()
    Path("features/summary.json").write_text(json.dumps({"recognizer": {"network": "lab/other"}}))
    assert missing_models(*parse([*line.split(), "--out=o"])) == expected


def test_asking_loads_no_torch():
    code = "import sys, aphasia_dist.workflows.needed_models; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_table_of_the_settings_file_counts(hub):
    Path("study.toml").write_text(
        """
        prefetch.models = "parakeet"
        extract.engine = "kaldi"
        finetune.model = "openai/whisper-base"
        benchmark.model = ["openai/whisper-base", "out/tuned/model", "nemo"]
        assess.model = "models:/aq@champion"
        """
    )
    _, settings = parse(["prefetch", "--config=study.toml"])
    named = {"parakeet", "openai/whisper-base", "nemo", "models:/aq@champion"}
    assert sorted(wanted_models(settings)) == sorted({WAV2VEC2, SPEAKER, *named})
    assert settings.kaldi


def test_a_model_that_cannot_be_had_stops_no_other(hub, defaults, aphasia):
    hub("lab/cached")
    printed = aphasia("prefetch", "lab/absent", "models:/aq/1", "lab/cached", status=1)
    assert "models--lab--cached" in printed
    assert "unknown recognizer 'lab/absent'" in printed
    assert "unknown model 'aq'" in printed
    assert "needs no internet" in aphasia("prefetch", "lab/cached")
