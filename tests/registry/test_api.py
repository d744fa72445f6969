import inspect
import subprocess
import sys

import polars as pl
import pytest

import aphasia_dist
from aphasia_dist import ProblemsWarning, UserError
from aphasia_dist.reports.spreadsheets import write_csv


def test_a_function_gives_its_commands_tables(recording, trained, assessed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = aphasia_dist.assess(str(recording), "models:/aq@champion")
    assert table.equals(aphasia_dist.read_table(assessed, "assessment"))
    assert (table.schema["aq"], table.schema["date"]) == (pl.Float64, pl.Date)
    words = aphasia_dist.assess([recording], model=trained / "model", table="suspects")
    assert words.equals(aphasia_dist.read_table(assessed, "suspects.csv"))
    assert not list(tmp_path.iterdir())


def test_text_stays_text(tmp_path):
    table = pl.DataFrame({"person": ["0042"], "text": ["-ing"], "wer": [0.5]})
    write_csv(tmp_path / "scores.csv", table)
    assert aphasia_dist.read_table(tmp_path, "scores").equals(table)


def test_problems_warn_or_raise(example_corpus, tmp_path):
    text = (example_corpus / "synth02a.cha").read_text()
    (tmp_path / "a.cha").write_text(text.replace("@End", "a stray line\n@End"))
    with pytest.warns(ProblemsWarning, match="1 problem; the first: .*a.cha:") as caught:
        assert aphasia_dist.measures(tmp_path, morphology="none")["tokens"].max() > 50
    assert caught[0].filename == __file__
    assert len(caught[0].message.problems) == 1
    with pytest.raises(UserError, match="1 problem"):
        aphasia_dist.inspect(tmp_path, strict=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda corpus: aphasia_dist.inspect(corpus, taks="x"), "did you mean 'task'"),
        (lambda corpus: aphasia_dist.extract(corpus), "extract needs out="),
        (lambda corpus: aphasia_dist.inspect(corpus, table="words"), "only: problems, utterances"),
    ],
)
def test_a_mistake_is_named(example_corpus, call, message):
    with pytest.raises(UserError, match=message):
        call(example_corpus)


def test_every_name_is_documented(example_corpus):
    page = (example_corpus.parent.parent / "docs/python.md").read_text()
    for name in aphasia_dist.__all__:
        assert getattr(aphasia_dist, name).__doc__
        assert f"`{name}" in page
    assert inspect.signature(aphasia_dist.train_severity).parameters["cutoff"].default == 90


def test_importing_loads_no_heavy_library():
    code = "import sys, aphasia_dist; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "polars", "torch", "mlflow"} & set(loaded)
