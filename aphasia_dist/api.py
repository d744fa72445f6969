"""The commands as functions for notebooks. Each takes its command's settings and gives a table."""

import gc
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from aphasia_dist.cli.commands import COMMANDS
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.settings.schema import Field
from aphasia_dist.severity import assessment
from aphasia_dist.workflows.running import run_command

# A CSV has no types: without these, person 0042 would become 42, and an empty column text.
_TEXT = "id recording person speaker model visit task site group split file problem"
_TEXT += " text target word reference hypothesis"
COLUMN_TYPES = {**assessment.SCHEMA, **dict.fromkeys(_TEXT.split(), pl.String())}


class ProblemsWarning(UserWarning):
    """Part of the input was left out or changed."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        super().__init__(problems)

    def __str__(self) -> str:
        count = len(self.problems)
        return f"{count} problem{'s' * (count > 1)}; the first: {self.problems[0]}"


def read_table(out: str | Path, name: str) -> pl.DataFrame:
    """A table that a command wrote under `out`, such as "suspects" or "problems"."""
    out = Path(out).expanduser()
    tables = {path.stem: path for kind in ("csv", "parquet") for path in out.glob(f"*.{kind}")}
    if not (path := tables.get(Path(name).stem)):
        raise UserError(f"there is no table '{name}', only: {', '.join(sorted(tables)) or 'none'}")
    if path.suffix == ".parquet":
        return pl.read_parquet(path.read_bytes())
    content = path.read_bytes()
    columns = pl.read_csv(content, n_rows=0, infer_schema=False).columns
    types = {name: COLUMN_TYPES[name] for name in columns if name in COLUMN_TYPES}
    table = pl.read_csv(content, schema_overrides=types, infer_schema_length=None)
    # The apostrophe was put there for spreadsheets.
    return table.with_columns(cs.string().str.replace(r"^'([=+\-@\t\r])", "$1"))


def models(name: str | None = None) -> pl.DataFrame:
    """A row for each version of each registered model, or of the one named."""
    from aphasia_dist.workflows.models import registered_models

    return registered_models(name)


def _function(command: str, main_table: str, keeps: bool = False) -> Callable[..., pl.DataFrame]:
    """`keeps`: whether its point is the files that it leaves, so that it needs an `out`."""
    settings_class = COMMANDS[command]
    fields = sorted(settings_class.fields(), key=lambda each: not each.positional)
    signature = Signature(
        [
            *sorted((_parameter(each, keeps) for each in fields), key=lambda each: each.kind),
            Parameter("table", Parameter.KEYWORD_ONLY, default=main_table),
        ],
        return_annotation=pl.DataFrame,
    )

    def function(*arguments: Any, table: str = main_table, **values: Any) -> pl.DataFrame:
        known = {name: value for name, value in values.items() if name in signature.parameters}
        values |= signature.bind_partial(*arguments, **known).arguments
        with tempfile.TemporaryDirectory() as scratch, _collecting_seldom():
            if keeps and not values.get("out"):
                raise UserError(f"{function.__name__} needs out=, a folder for what it makes")
            values["out"] = values.get("out") or scratch
            try:
                problems = list(run_command(command, settings_class.from_values(values)).problems)
            except UserError as error:
                # Neither the settings file nor the temporary folder is of use to the caller.
                unhelpful = rf", or set \w+ in aphasia.toml|; see {re.escape(scratch)}\S+"
                raise UserError(re.sub(unhelpful, "", str(error))) from None
            if problems and values.get("strict"):
                raise UserError(str(ProblemsWarning(problems)))
            if problems:
                warnings.warn(ProblemsWarning(problems), stacklevel=2)
            return read_table(values["out"], table)

    listed = "".join(f"\n{each.name}: {each.help}" for each in fields)
    function.__name__ = function.__qualname__ = command.replace("-", "_")
    function.__doc__ = f"{settings_class.__doc__}\n{listed}\ntable: which of its tables to return"
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """As the command line does, for the libraries' million objects, but only during the call."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 50_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _parameter(field: Field, keeps: bool) -> Parameter:
    default = Parameter.empty if field.default is MISSING else field.default
    if field.positional or (field.name == "model" and field.default is MISSING):
        return Parameter(field.name, Parameter.POSITIONAL_OR_KEYWORD, default=default)
    default = None if field.name == "out" and not keeps else default
    return Parameter(field.name, Parameter.KEYWORD_ONLY, default=default)


inspect = _function("inspect", "utterances")
extract = _function("extract", "utterances", keeps=True)
train_severity = _function("train-severity", "predictions", keeps=True)
assess = _function("assess", "assessment")
finetune = _function("finetune", "splits", keeps=True)
train_recognizer = _function("train-recognizer", "splits", keeps=True)
transcribe = _function("transcribe", "transcripts")
align = _function("align", "timings")
benchmark = _function("benchmark", "summary")
measures = _function("measures", "measures")
