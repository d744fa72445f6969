"""Holding a command's real output against docs/formats.md."""

import re
from fnmatch import fnmatch

import polars as pl

from tests.manual.pages import anchor, code_in, inside, tree

TRAININGS = ("train-severity", "finetune", "train-recognizer", "tune")
WITH_A_PAGE_OF_COLUMNS = ("benchmark", "measures")
AFFIXES = re.compile("^(reference|hypothesis)_|_ci_(low|high)$|_z$")


def assert_documented(out, *commands):
    """Each file under `out` is listed, and each table has just the columns that are listed."""
    sections = ["every-command", *(each.replace(" ", "-") for each in commands)]
    sections += ["every-training"] * (commands[0] in TRAININGS)
    sections += ["bare-recordings"] * (commands[0] in ("assess", "transcribe"))
    tables = list(_tables("docs/formats.md", sections))
    listed = [name.rstrip("/") for title, rows in tables if title == "File" for name in _all(rows)]
    written = [path.name for path in out.glob("[!.]*") if not any(path.rglob("*.cha"))]
    unlisted = [name for name in written if not any(fnmatch(name, each) for each in listed)]
    assert not unlisted, f"docs/formats.md lacks {unlisted}"

    columns = {name: _columns(out / name) for name in written if name.endswith((".csv", "parquet"))}
    for title, rows in tables:
        if (name := title.removeprefix("Column of ").strip("`")) in columns:
            assert not (gone := _all(rows) - columns[name]), f"{name} lacks {gone}"
            is_open = not all(rows)  # a row such as "Each metric" stands for any columns
            new = {re.sub("_ci_(low|high)$", "", each) for each in columns[name]} - _all(rows)
            assert is_open or not new, f"docs/formats.md lacks {new} of {name}"
    if commands[0] in WITH_A_PAGE_OF_COLUMNS:
        found = set().union(*columns.values())
        found |= {AFFIXES.sub("", each) for each in found}
        for title, rows in _tables(f"docs/{commands[0]}.md", ["columns"]):
            assert not (gone := _all(rows) - found), f"no table has the {title} {gone}"


def _tables(page, sections):
    """For each table in those sections, its first heading, and the names that start each row."""
    section = None
    for node in tree(page).children:
        if node.type == "heading" and node.tag == "h2":
            section = anchor(node)
        elif node.type == "table" and section in sections:
            title, *cells = (row.children[0] for row in inside(node, "tr"))
            yield title.children[0].content, [code_in(cell) for cell in cells]


def _all(rows):
    return {name for row in rows for name in row}


def _columns(path):
    if path.suffix == ".parquet":
        return set(pl.read_parquet_schema(path))
    return set(pl.read_csv(path, n_rows=0, infer_schema=False).columns)
