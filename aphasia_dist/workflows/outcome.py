"""What every command leaves behind: its problems, and a record of how the result was made."""

import dataclasses
import json
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import polars as pl

from aphasia_dist import __version__
from aphasia_dist.files import write_atomically
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.settings.corpus import OutputSettings

RECORDED_LIBRARIES = ("av", "numba", "numpy", "polars", "pylangacq", "ray", "torch", "transformers")


@dataclass(frozen=True)
class Outcome:
    headline: str
    problems: Sequence[Problem]


def write_problems(out: Path, problems: Sequence[Problem]) -> None:
    schema = pl.Schema({"file": pl.String, "line": pl.Int64, "problem": pl.String})
    rows = [(each.file, each.line, each.problem) for each in problems]
    write_csv(out / "problems.csv", pl.DataFrame(rows, schema=schema, orient="row"))


def nothing_usable(out: Path, reason: str, problems: Sequence[Problem]) -> UserError:
    """Write the problems, and return the error that ends a command with no result."""
    write_problems(out, problems)
    if not problems:
        return UserError(reason)
    return UserError(
        f"{reason}; see {out / 'problems.csv'} (the first of {len(problems)}: {problems[0]})"
    )


def write_run_record(settings: OutputSettings, digests: Mapping[Path, str]) -> dict[str, Any]:
    """Write `run.json`: the settings, the versions, and the SHA-256 of each input."""
    versions = {"aphasia-dist": __version__, "python": platform.python_version()}
    for library in RECORDED_LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # a machine that only deploys has no Ray
            versions[library] = metadata.version(library)
    record = {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": dataclasses.asdict(settings),
        "versions": versions,
        "inputs": {str(path): digest for path, digest in digests.items()},
    }
    write_atomically(settings.out / "run.json", json.dumps(record, indent=1, default=str))
    return record
