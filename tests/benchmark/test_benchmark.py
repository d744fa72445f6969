import re
from pathlib import Path

import polars as pl
import pytest

from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.cli.main import main
from aphasia_dist.corpus.seen_people import SeenPeople
from aphasia_dist.metrics.alignment import MAX_WORDS
from aphasia_dist.workflows.benchmark import TABLES
from tests.manual.formats import assert_documented

HOSTILE = "=cmd() <script>alert(1)</script> $^$"
TRANSCRIPT = """@Begin
@Languages:\teng
@Participants:\tPAR Participant, INV Investigator
@ID:\teng|site|PAR|||{kind}||Participant||{aq}|
@ID:\teng|site|INV|||||Investigator|||
@G:\tWindow
*INV:\twhat happened ?
*PAR:\t&-um the [/] the boy broke the door [: window] [* s:r] .
@G:\tCat
*PAR:\tthe xxx climbed {trees} trees .
@End
"""
HEADER = ["id", "audio", "speaker", "text"]


@pytest.fixture(scope="module")
def study(tmp_path_factory, write_table):
    """Four people. `exact` writes what they said, and `tidy` what they meant, but for one row."""
    folder = tmp_path_factory.mktemp("study")
    rows = [["id", "model", "text"]]
    for n, (kind, aq) in enumerate([("Broca", 40), ("broca", 45), ("Anomic", 85), ("", "")], 1):
        trees = " ".join(["tall", "old", "green", "oak"][:n])
        (folder / f"p{n}.cha").write_text(TRANSCRIPT.format(kind=kind, aq=aq, trees=trees))
        rows += [[f"p{n}-0001", "exact", "What happened?"]]
        rows += [[f"p{n}-0002", "exact", "Um, the the boy broke the door."]]
        rows += [[f"p{n}-0003", "exact", f"the grey cat climbed {trees} trees"]]
        rows += [[f"p{n}-0002", "tidy", "The boy broke the window."]]
        rows += [[f"p{n}-0003", "tidy", f"the climbed {trees} trees"]] * (n > 1)
    return folder, "--hypotheses", write_table(folder / "heard.csv", rows)


@pytest.fixture(scope="module")
def result(study, run_benchmark):
    return run_benchmark(*study)


def test_the_reference_case(shared, run_benchmark):
    case = shared / "cases" / "scores"
    result = run_benchmark(case / "reference.csv", "--hypotheses", case / "hypotheses.csv")
    assert result.summary.select("model", "wer").rows() == [("outside", 0.625)]
    assert result.detailed["wer"].to_list() == pytest.approx([2 / 7, 1 / 4, None, 1])
    assert result.problems.is_empty()


def test_a_missing_hypothesis_is_deleted_words_and_is_listed(result):
    summary = result.summary.select("model", "utterances", "missing", "word_errors", "overlap")
    assert summary.rows() == [("exact", 8, 0, 0, "unchecked"), ("tidy", 8, 1, 12 + 4, "unchecked")]
    ((file, line, problem),) = result.problems.rows()
    assert (Path(file).name, line) == ("p1.cha", 10)
    assert "'tidy' for 'p1-0003' is missing" in problem


def test_breakdowns_and_paired_differences(result):
    tidy = result.breakdowns.filter(model="tidy")
    assert tidy.select("group", "people", "word_errors").rows() == [
        *[("all", 4, 16), ("severe", 2, 10), ("mild", 1, 3), ("(unknown)", 1, 3)],
        *[("Anomic", 1, 3), ("Broca", 2, 10), ("(unknown)", 1, 3)],
        *[("Cat", 4, 4), ("Window", 4, 12)],
    ]
    paired = result.differences.filter(breakdown="all", metric="wer").row(0, named=True)
    assert paired["difference"] == pytest.approx(-16 / 50)
    assert paired["difference_ci_low"] < paired["difference"] < paired["difference_ci_high"] < 0
    assert (paired["people_lower"], paired["people_higher"]) == (4, 0)


def test_what_survives_and_what_is_corrected(result):
    overall = result.survival.filter(breakdown="all")
    for kind in ("fillers", "repetitions", "paraphasias", "semantic"):
        assert overall.filter(kind=kind).select("said", "survival").rows() == [(4, 1), (4, 0)]
    assert overall.filter(kind="paraphasias")["correction"].to_list() == [0, 1]
    assert overall.filter(kind="phonemic")["survival"].to_list() == [None, None]
    corrected = result.paraphasias.filter(model="tidy").select("said", "heard", "outcome")
    assert corrected.rows() == [("door", "window", "corrected")] * 4


def test_agreement_is_across_people(result):
    words = result.measure_agreement.filter(breakdown="all", measure="words", model="exact")
    # `exact` heard two words in each xxx.
    assert words.select("people", "bias", "correlation").row(0) == pytest.approx((4, 2, 1))
    assert words["concordance"][0] == pytest.approx(2.5 / (2.5 + 4))


def test_the_report_has_its_figures_and_marked_errors(result):
    page = (result.out / "report.html").read_text()
    for name in ("wer", "verb_noun_ratio", "syntax", "correlations", "wer_by_band", "wer_by_task"):
        assert (result.out / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert f"figures/{name}.pdf" in page
    for kind, word in {"replace": "window", "delete": "um", "wildcard": "grey cat"}.items():
        assert f'<td class="{kind}">{word}</td>' in page


def test_the_docs_define_every_column(result):
    assert_documented(result.out, "benchmark")
    docs = (Path(__file__).parents[2] / "docs" / "benchmark.md").read_text()
    columns = {column for table in TABLES for column in getattr(result, table).columns}
    names = {re.sub("^(reference|hypothesis)_|_ci_(low|high)$", "", each) for each in columns}
    assert {name for name in names if not re.search(f"`(reference_)?{name}`", docs)} == set()


def test_selection_and_the_examiners_own_rows(study, run_benchmark):
    result = run_benchmark(*study, "--group", "anomic", "--task", "window", "--tier", "all")
    rows = result.detailed.filter(model="exact").select("person", "band", "wer").rows()
    assert rows == [("p3/INV", None, 0), ("p3", "mild", 0)]
    assert not result.problems["problem"].str.contains("unknown").any()


def test_awkward_text_stays_text_and_old_figures_go(tmp_path, write_table, run_benchmark):
    rows = [["a", "a.wav", HOSTILE, HOSTILE], ["b", "b.wav", "p", "no " * (MAX_WORDS + 1)]]
    rows = [[*HEADER, "task"], *([*row, HOSTILE] for row in rows)]
    corpus = write_table(tmp_path / "corpus.csv", rows)
    heard = write_table(tmp_path / "heard.csv", [["id", "model", "text"], ["a", HOSTILE, HOSTILE]])
    stale, own = (write_table(tmp_path / "out/figures" / n, []) for n in ("wer_by_band.pdf", "own"))
    result = run_benchmark(corpus, "--hypotheses", heard, out=tmp_path / "out")
    assert result.detailed.select("model", "reference", "hypothesis").rows() == [
        (f"'{HOSTILE}",) * 3
    ]
    assert "<script>" not in (result.out / "report.html").read_text()
    assert "over the limit" in result.problems["problem"].item()
    assert (stale.exists(), own.exists()) == (False, True)


def test_references_with_no_words_give_no_rate(tmp_path, write_table, run_benchmark):
    rows = [[f"u{n}", f"{n}.wav", f"p{n}", "xxx" * (n % 2)] for n in range(12)]
    heard = [[row[0], model, "yes"] for row in rows for model in "ab"]
    result = run_benchmark(
        write_table(tmp_path / "corpus.csv", [HEADER, *rows]),
        *("--hypotheses", write_table(tmp_path / "heard.csv", [["id", "model", "text"], *heard])),
    )
    assert result.summary.select("wer", "insertions").rows() == [(None, 6)] * 2


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("VRAI", "FAUX"), ("IGAZ", "0")])
def test_people_marked_as_seen_are_left_out_for_all(
    study, tmp_path, write_table, run_benchmark, yes, no
):
    rows = [["id", "text", "seen_in_training"], ["p1-0002", "a", yes], ["p2-0002", "a", no]]
    result = run_benchmark(*study, "--hypotheses", write_table(tmp_path / "tuned.csv", rows))
    assert set(result.detailed["person"]) == {"p2", "p3", "p4"}
    assert result.summary["overlap"].to_list() == ["unchecked", "unchecked", "none"]


def test_models_are_run_on_new_people_with_audio(
    tmp_path, save_network, speech, write_media, write_table, run_benchmark
):
    stock, tuned = (save_network(seed=seed, conv_dim=[32] * 7) for seed in (0, 1))
    (tuned / "tuning.json").write_text(Tuning("", {}, [SeenPeople.of(["ann"])], []).as_json())
    write_media(tmp_path / "a.wav", speech[:32_000])
    rows = [["1", "a.wav", "ann", "one"], ["2", "a.wav", "bob", "two"], ["3", "no.wav", "cy", "a"]]
    corpus = write_table(tmp_path / "corpus.csv", [HEADER, *rows])
    arguments = corpus, "--model", stock, "--model", tuned, "--precision", "fp32"
    result = run_benchmark(*arguments)
    assert result.detailed.select("person", "missing").rows() == [("bob", False)] * 2
    assert result.summary["overlap"].to_list() == ["unchecked", "none"]
    assert result.summary.select((pl.col("real_time_factor") > 0).all()).item()
    assert (
        result.problems["problem"].str.contains("tuned on 'ann'|not found").to_list() == [True] * 2
    )
    # The times too are the same, so nothing ran again.
    assert run_benchmark(*arguments, out=result.out).summary.equals(result.summary)


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        (None, [], "give a --model"),
        ("heard.csv", [["id", "words"], ["p1-0002", "a"]], "Missing: hypothesis or text"),
        ("heard.csv", [["id", "text"], ["other", "a"]], "heard.csv:2: unknown id"),
        ("summary.csv", [["id", "text"], ["p1-0002", "a"]], "would overwrite the input"),
        ("heard.csv", [["id", "text", "seen_in_training"], ["p3-0002", "a", "true"]], "nobody"),
        (
            "heard.csv",
            [["id", "text", "model"], *(["p3-0002", "a", n] for n in range(51))],
            "is 50",
        ),
    ],
)
def test_refusals(study, tmp_path, write_table, capsys, name, rows, message):
    flags = ["--hypotheses", write_table(tmp_path / name, rows)] if name else []
    arguments = ["benchmark", study[0], *flags, "--group", "anomic", "--out", tmp_path]
    assert main(list(map(str, arguments))) == 1
    assert message in capsys.readouterr().err
