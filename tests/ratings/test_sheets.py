from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np
import openpyxl
import pytest

from aphasia_dist.cli.arguments import parse
from aphasia_dist.problems import UserError
from aphasia_dist.ratings.scale import DIMENSIONS

TABLE = "asr_metrics_detailed.csv"
WORKBOOK, PAGE = "for_raters/ratings.xlsx", "for_raters/ratings.html"


def workbook_rows(out):
    return list(openpyxl.load_workbook(out / WORKBOOK)["Ratings"].iter_rows(values_only=True))


def test_every_model_gets_the_same_hundred_utterances(run, read, benchmark, tmp_path):
    key = read(run("sheets", benchmark, "--no-audio", "--strict", out=tmp_path) / "key.csv")
    assert Counter(row["model"] for row in key) == {"sharp": 100, "middling": 100, "dull": 100}
    assert set(Counter(row["utterance"] for row in key).values()) == {3}
    # The one severe person has only 12, and the other bands share what is left.
    bands = Counter(row["band"] for row in key if row["model"] == "dull")
    assert bands == {"severe": 12, "moderate": 44, "mild": 44}


def test_the_sample_spreads_over_tasks_and_error_rates(sheets, read, benchmark_rows):
    key = read(sheets / "key.csv")
    assert set(Counter(row["band"] for row in key).values()) == {18}
    assert min(Counter(row["task"] for row in key).values()) >= 18
    drawn, whole = (fmean(float(row["wer"]) for row in rows) for rows in (key, benchmark_rows))
    assert drawn == pytest.approx(whole, abs=0.04)


def test_raters_get_no_hint_of_model_or_person(sheets, read):
    key = read(sheets / "key.csv")
    assert all(one["utterance"] != other["utterance"] for one, other in pairwise(key))
    assert {row["model"] for row in key[:18]} == {"sharp", "middling", "dull"}
    assert sorted(path.name for path in (sheets / "for_raters").iterdir()) == [
        "ratings.html",
        "ratings.xlsx",
    ]
    page = (sheets / PAGE).read_text().partition('id="sounds"')[0]
    for shown in (page, str(workbook_rows(sheets))):
        secrets = {row[name] for row in key for name in ("model", "utterance", "person", "band")}
        assert not [secret for secret in secrets if secret in shown]


def test_the_workbook_asks_five_scores_and_a_note(sheets, read):
    header, *rows = workbook_rows(sheets)
    assert header == ("id", "rater", "reference", "hypothesis", *DIMENSIONS, "note")
    assert [(row[0], row[2], row[3]) for row in rows] == [
        (item["id"], item["reference"], item["hypothesis"] or "(no words)")
        for item in read(sheets / "key.csv")
    ]
    rules = openpyxl.load_workbook(sheets / WORKBOOK).active.data_validations.dataValidation
    assert [(rule.formula1, rule.formula2) for rule in rules] == [("1", "5")] * 5


@pytest.mark.parametrize("text", ["=1+1", "{=A1}", "@SUM(A1)", "<r><t>x</r>", "mailto:a", "007"])
def test_a_transcript_stays_text(text, run, write, tmp_path):
    table = write(
        tmp_path / TABLE, [{"id": 1, "model": "m", "reference": text, "hypothesis": text}]
    )
    out = run("sheets", table, out=tmp_path / "out")
    for cell in openpyxl.load_workbook(out / WORKBOOK).active["C2:D2"][0]:
        assert (cell.data_type, cell.value.strip(), cell.hyperlink) == ("s", text, None)
    assert ",=" not in (out / "key.csv").read_text()


def test_a_style_that_tells_the_model_is_named_and_can_be_hidden(run, write, tmp_path, capsys):
    texts = {"a": 'Well, "I don\'t", at 2.5...', "b": "well i don't at 2.5"}
    rows = [{"id": 1, "model": m, "reference": "x", "hypothesis": t} for m, t in texts.items()]
    table = write(tmp_path / TABLE, rows)
    run("sheets", table, out=tmp_path / "out")
    assert "--plain" in capsys.readouterr().out
    out = run("sheets", table, "--plain", out=tmp_path / "out")
    assert "--plain" not in capsys.readouterr().out
    assert [row[3] for row in workbook_rows(out)[1:]] == [texts["b"]] * 2


def test_the_reference_is_withheld_only_where_there_is_sound(
    run, read, write, problems, benchmark_rows, tmp_path
):
    rows = [row for row in benchmark_rows if row["model"] == "sharp"][:4]
    rows[1] = rows[1] | {"media": "gone.wav"}
    rows[2] = rows[2] | {"start": "", "end": ""}
    out = run("sheets", write(tmp_path / TABLE, rows), "--no-reference", out=tmp_path / "out")
    utterances = {item["id"]: item["utterance"] for item in read(out / "key.csv")}
    with_reference = {utterances[row[0]] for row in workbook_rows(out)[1:] if row[2]}
    assert with_reference == {rows[1]["id"], rows[2]["id"]}
    assert [each[:2] for each in problems(out)] == [(TABLE, 4), ("gone.wav", 0)]


def test_an_utterance_that_a_model_lacks_is_listed(
    run, read, write, problems, benchmark_rows, tmp_path
):
    table = write(tmp_path / TABLE, [*benchmark_rows[1:9], benchmark_rows[8]])
    out = run("sheets", table, "--no-audio", out=tmp_path / "out")
    assert len(read(out / "key.csv")) == 6
    repeated, lacking = problems(out)
    assert repeated[1] == 10 and "row 9" in repeated[2]
    assert "not every model" in lacking[2]


def test_a_new_draw_keeps_the_key_of_the_last(run, read, write, benchmark, tmp_path):
    def draw(seed):
        out = run("sheets", benchmark, "--no-audio", "--seed", seed, out=tmp_path / "sheets")
        return read(out / "key.csv")

    first, again, second = draw(0), draw(0), draw(1)
    assert first == again
    assert not {item["id"] for item in first} & {item["id"] for item in second}
    filled = write(tmp_path / "a.csv", [{"id": item["id"], "accuracy": 2} for item in first])
    scores = read(run("collect", filled, "--strict", out=tmp_path / "out") / "human_scores.csv")
    assert [row["model"] for row in scores] == [item["model"] for item in first]


def test_nobodys_work_is_replaced(run, benchmark, tmp_path, capsys):
    run("sheets", benchmark, "--no-audio", out=tmp_path)
    workbook = openpyxl.load_workbook(tmp_path / WORKBOOK)
    workbook.active["E5"] = 3
    workbook.save(tmp_path / WORKBOOK)
    run("sheets", benchmark, out=tmp_path, status=1)
    assert "has been filled in" in capsys.readouterr().err
    run("collect", tmp_path / WORKBOOK, out=tmp_path, status=1)
    assert "another command" in capsys.readouterr().err


def test_what_is_no_benchmark_is_named(run, write, tmp_path, capsys):
    run("sheets", tmp_path, out=tmp_path / "out", status=1)
    assert f"{TABLE} does not exist" in capsys.readouterr().err
    table = write(tmp_path / "t.csv", [{"id": 1, "model": "m", "text": "a"}])
    run("sheets", table, out=tmp_path / "out", status=1)
    assert "Missing: reference; hypothesis" in capsys.readouterr().err


def test_a_command_of_two_words_has_its_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("aphasia.toml").write_text('[ratings.sheets]\nbenchmark = "b"\nper-model = 7\n')
    command, settings = parse(["ratings", "sheets", "--out", "o"])
    assert (command, settings.benchmark, settings.per_model) == ("ratings sheets", Path("b"), 7)
    with pytest.raises(UserError, match="did you mean 'ratings collect'"):
        parse(["ratings", "colect"])


def test_sounds_are_cut_once_and_again_when_their_media_changes(
    run, write, write_media, benchmark_rows, tmp_path
):
    rows = [row | {"media": f"{row['id']}.wav"} for row in benchmark_rows[:6]]
    table, tone = write(tmp_path / TABLE, rows), np.sin(np.arange(3 * 16_000) * 0.2) / 3
    for row in rows:
        media = write_media(tmp_path / row["media"], tone)

    def sheets():
        out = run("sheets", table, "--strict", out=tmp_path / "out")
        cut = {(path, path.stat().st_mtime_ns) for path in out.glob(".mp3s/*.json")}
        return cut, (out / PAGE).read_text()

    cut, page = sheets()
    assert len(cut) == 2
    assert sheets() == (cut, page)
    write_media(media, tone**3)
    recut, other_page = sheets()
    assert (len(recut), len(recut & cut)) == (2, 1)
    assert other_page != page
