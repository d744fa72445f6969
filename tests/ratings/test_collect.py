import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

from aphasia_dist.cli.main import main
from aphasia_dist.ratings.scale import DIMENSIONS
from tests.manual.formats import assert_documented


@pytest.fixture(scope="module")
def collected(tmp_path_factory, run, write, sheets, scores_by):
    folder = tmp_path_factory.mktemp("returned")
    for rater in ("a", "b", "c"):
        write(folder / f"{rater}.csv", scores_by(rater))
    return run("collect", folder, "--key", sheets, "--strict", out=folder / "out")


@pytest.fixture(scope="module")
def items(sheets, scores_by):
    """The key, with each item's mean ratings."""
    scores = pd.DataFrame([row for rater in "abc" for row in scores_by(rater)])
    means = scores.groupby("id")[list(DIMENSIONS)].mean()
    means["overall"] = means.mean(axis=1).round(9)
    return pd.read_csv(sheets / "key.csv").join(means, on="id")


def test_table_one_has_each_models_means(collected, items):
    table = pd.read_csv(collected / "model_means.csv")
    assert len(table) == 3 * 4 * 6
    for row in table.itertuples():
        rated = items[items["model"] == row.model]
        rated = rated if row.band == "all" else rated[rated["band"] == row.band]
        assert (row.mean, row.items) == (pytest.approx(rated[row.dimension].mean()), len(rated))
        # The severe band is one person, who gives no interval.
        assert np.isnan(row.ci_low) if row.band == "severe" else row.ci_low <= row.ci_high
    overall = table.query("band == 'all' and dimension == 'overall'").set_index("model")
    assert overall["ci_high"]["sharp"] < overall["ci_low"]["dull"]


def test_correlations_equal_scipys(collected, items):
    table = pd.read_csv(collected / "correlations.csv")
    assert set(table["metric"]) == {"wer", "hypothesis_words"}
    for row in table.itertuples():
        pair = items[row.metric].round(9), items[row.dimension]
        assert row.spearman == pytest.approx(stats.spearmanr(*pair).statistic)
        assert row.pearson == pytest.approx(stats.pearsonr(*pair).statistic)
        assert row.spearman_ci_low < row.spearman < row.spearman_ci_high


def test_a_correlations_interval_is_a_bootstrap_over_people(collected, items):
    people = [rows[["wer", "overall"]].to_numpy() for _, rows in items.groupby("person")]
    draws = np.random.default_rng(1).integers(len(people), size=(2000, len(people)))
    drawn = [np.corrcoef(np.concatenate([people[i] for i in each]).T)[0, 1] for each in draws]
    row = pd.read_csv(collected / "correlations.csv").set_index(["metric", "dimension"])
    ours = row.loc["wer", "overall"][["pearson_ci_low", "pearson_ci_high"]]
    np.testing.assert_allclose(ours, np.quantile(drawn, [0.025, 0.975]), atol=0.005)


def test_human_scores_can_be_collected_again(collected, run, tmp_path):
    run("collect", collected / "human_scores.csv", out=tmp_path)
    assert (tmp_path / "agreement.csv").read_text() == (collected / "agreement.csv").read_text()


def test_filled_workbooks_find_their_key_and_raters(run, read, sheets, scores_by, tmp_path):
    returned = sheets.parent / "returned"
    for rater, typed in (("a", "Rater A"), ("b", None)):
        workbook = openpyxl.load_workbook(sheets / "for_raters/ratings.xlsx")
        workbook.active["B2"] = typed
        for cells, row in zip(workbook.active["E2:I55"], scores_by(rater), strict=True):
            for cell, name in zip(cells, DIMENSIONS, strict=True):
                cell.value = row[name]
        (returned / rater).mkdir(parents=True)
        workbook.save(returned / rater / "ratings.xlsx")
    (returned / "~$ratings.xlsx").write_bytes(b"Excel's lock")
    scores = read(run("collect", returned, "--strict", out=tmp_path) / "human_scores.csv")
    models = {item["id"]: item["model"] for item in read(sheets / "key.csv")}
    assert {(r["id"], r["rater"], r["model"], float(r["readability"])) for r in scores} == {
        (row["id"], name, models[row["id"]], row["readability"])
        for rater, name in (("a", "Rater A"), ("b", "b_ratings"))
        for row in scores_by(rater)
    }


@pytest.mark.parametrize(
    ("change", "cause", "scores_lost"),
    [
        ({"accuracy": 6}, "accuracy 6 is off the scale from 1 to 5", 1),
        ({"readability": 0}, "readability 0 is off the scale", 1),
        ({"accuracy": "good"}, "accuracy is not a number", 1),
        ({"accuracy": ""}, "scores are missing in 1 of 54 rows", 1),
        ({"id": "item-000000-001"}, "unknown id", 5),
        ({"id": ""}, "no id", 5),
    ],
)
def test_a_bad_cell_names_file_and_row(
    change, cause, scores_lost, run, write, problems, sheets, scores_by, tmp_path
):
    rows = scores_by("a")
    rows[5] |= change
    filled = write(tmp_path / "a.csv", rows)
    out = run("collect", filled, "--key", sheets, "--strict", out=tmp_path / "out", status=1)
    ((file, line, found),) = problems(out)
    assert (file, line) == ("a.csv", 7) and cause in found
    kept = pd.read_csv(out / "human_scores.csv")[list(DIMENSIONS)].count().sum()
    assert kept == 5 * len(rows) - scores_lost


def test_of_a_duplicate_only_equal_scores_count(
    run, read, write, problems, sheets, scores_by, tmp_path
):
    rows = scores_by("a")
    again = rows[0] | {"accuracy": rows[0]["accuracy"] % 5 + 1}
    filled = write(tmp_path / "a.csv", [*rows, again])
    out = run("collect", filled, "--key", sheets, out=tmp_path / "out")
    ((file, line, cause),) = problems(out)
    assert (file, line) == ("a.csv", 56) and "duplicate id" in cause and "row 2" in cause
    first = read(out / "human_scores.csv")[0]
    assert (first["accuracy"], float(first["readability"])) == ("", again["readability"])


def test_one_bad_file_does_not_sink_the_rest(run, write, problems, sheets, scores_by, tmp_path):
    write(tmp_path / "a.csv", scores_by("a"))
    (tmp_path / "b.xlsx").write_text("cut off")
    (tmp_path / "c.csv").write_bytes("id,rater,score\n1,Zoë,2\n".encode("cp1252"))
    blank = sheets / "for_raters/ratings.xlsx"
    out = run("collect", tmp_path, blank, out=tmp_path / "out")
    assert [each[:2] for each in problems(out)] == [("b.xlsx", 0), ("c.csv", 2), (blank.name, 0)]
    assert len(pd.read_csv(out / "human_scores.csv")) == 54
    run("collect", blank, out=tmp_path / "none", status=1)


def test_without_its_key_a_sheet_still_gives_agreement(run, write, problems, scores_by, tmp_path):
    rows = [row | {"id": f"item-ffffff-{row['id'][-3:]}"} for n in "ab" for row in scores_by(n)]
    out = run("collect", write(tmp_path / "both.csv", rows), out=tmp_path / "out")
    assert "give --key" in problems(out)[0][2]
    assert pd.read_csv(out / "agreement.csv")["icc"].min() > 0.5


def test_any_table_on_any_scale(run, read, write, problems, benchmark, benchmark_rows, tmp_path):
    rows = [
        {"id": int(row["id"]), "model": row["model"], "rater": rater, "seconds": 3}
        | {"Quality": 100 - 80 * row["wer"] - rater}
        for row in benchmark_rows[:30]
        for rater in (1, 2)
    ]
    table = write(tmp_path / "t.csv", [*rows, rows[0] | {"Quality": 700}])
    flags = "--key", benchmark, "--score", "quality", "--highest", 100
    out = run("collect", table, *flags, out=tmp_path / "out")
    assert problems(out) == [
        ("t.csv", 62, "quality 700 is off the scale to 100; the score is left out")
    ]
    assert float(read(out / "correlations.csv")[0]["pearson"]) == pytest.approx(-1)
    iccs = {row["form"]: float(row["icc"]) for row in read(out / "agreement.csv")}
    assert iccs["ICC2"] < iccs["ICC3"] == pytest.approx(1)


def test_a_mistyped_rater_and_a_row_of_totals_are_named(run, write, problems, tmp_path):
    rows = [{"id": id, "rater": rater, "score": id} for id in range(4) for rater in ("ab", "cd")]
    rows[5]["rater"] = "dc"
    table = write(tmp_path / "t.csv", [*rows, {"id": "Total", "rater": "", "score": 12}])
    total, usual, mistyped = problems(run("collect", table, out=tmp_path / "out"))
    assert total[1] == 10 and "sums up" in total[2]
    assert usual[1] == 3 and "only 3 of 4 items" in usual[2]
    assert mistyped[1] == 7 and "only 1 of 4 items" in mistyped[2]


def test_a_table_with_one_score_a_row(collected, run, write, sheets, scores_by, tmp_path):
    rows = [
        {"id": row["id"], "rater": rater, "dimension": name.title(), "score": row[name]}
        for rater in "abc"
        for row in scores_by(rater)
        for name in DIMENSIONS
    ]
    table = write(tmp_path / "long.csv", rows)
    out = run("collect", table, "--key", sheets, "--strict", out=tmp_path / "out")
    assert (out / "agreement.csv").read_text() == (collected / "agreement.csv").read_text()


def test_notes_and_names_stay_text(run, read, write, sheets, scores_by, tmp_path):
    rows = scores_by("<script>a</script>")
    rows[0]["note"] = "=HYPERLINK(1) <script>b</script>"
    out = run("collect", write(tmp_path / "a.csv", rows), "--key", sheets, out=tmp_path / "out")
    assert read(out / "human_scores.csv")[0]["note"] == f"'{rows[0]['note']}"
    report = (out / "report.html").read_text()
    assert "<script>" not in report and "&lt;script&gt;b" in report


def test_from_a_real_benchmark_to_correlations(run, read, write, example_corpus, tmp_path):
    corpus = example_corpus / "synth01a.cha"
    texts = ("the", "the boy and a dog")
    guesses = [{"id": f"synth01a-{n:04d}", "model": t, "text": t} for n in range(9) for t in texts]
    hypotheses = str(write(tmp_path / "hypotheses.csv", guesses))
    assert (
        main(["benchmark", str(corpus), "--hypotheses", hypotheses, "--out", f"{tmp_path}/b"]) == 0
    )
    sheets = run("sheets", tmp_path / "b", "--strict", out=tmp_path / "sheets")
    key = read(sheets / "key.csv")
    page = (sheets / "for_raters/ratings.html").read_text()
    sounds = json.loads(page.partition('id="sounds">')[2].partition("</script>")[0])
    assert len(sounds) == len(key) / 2 > 1
    rows = [{"id": item["id"], "accuracy": 1 + 4 * min(float(item["cer"]), 1)} for item in key]
    out = run("collect", write(tmp_path / "a.csv", rows), "--strict", out=tmp_path / "out")
    found = {row["metric"]: row["spearman"] for row in read(out / "correlations.csv")}
    assert float(found["cer"]) > 0.9
    assert {"wer", "verb_error_rate", "hypothesis_mlu"} <= found.keys()
    assert not {"aq", "start", "missing"} & found.keys()


def test_the_manual_has_every_file_and_column(sheets, collected):
    assert_documented(sheets, "ratings sheets")
    assert_documented(collected, "ratings collect")
