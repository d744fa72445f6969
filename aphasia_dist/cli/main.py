"""The entry point: runs a command, and turns its outcome into messages and an exit status."""

import atexit
import errno
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from aphasia_dist.cli.arguments import parse
from aphasia_dist.cli.commands import SUBMIT
from aphasia_dist.problems import UserError
from aphasia_dist.settings.config_file import TUNE
from aphasia_dist.settings.corpus import OutputSettings
from aphasia_dist.settings.schema import Settings
from aphasia_dist.workflows.running import run_command

if TYPE_CHECKING:
    from aphasia_dist.workflows.outcome import Outcome


def main(arguments: Sequence[str] | None = None) -> int:
    # Collecting among the libraries' million objects, as they load and at exit, takes a second.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments and arguments[0] == SUBMIT:
            return import_module("aphasia_dist.cli.submit").run(arguments[1:])
        settings, outcome = _run(arguments)
    except UserError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(_explain(error))
    except KeyboardInterrupt:
        print("aphasia: interrupted; the same command resumes", file=sys.stderr)
        return 130
    print(outcome.headline)
    if not isinstance(settings, OutputSettings):
        return 0
    count = len(outcome.problems)
    print(f"Report: {settings.out / 'report.html'}")
    listed = f", listed in {settings.out / 'problems.csv'}" if count else ""
    print(f"{count} problem{'' if count == 1 else 's'}{listed}")
    return 1 if count and settings.strict else 0


def _run(arguments: Sequence[str]) -> tuple[Settings, Outcome]:
    if arguments and arguments[0] == TUNE:
        return import_module("aphasia_dist.cli.tune").run(arguments[1:])
    command, settings = parse(arguments)
    return settings, run_command(command, settings)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # which would list all its objects as leaks
        gc.freeze()


def _explain(error: OSError) -> str:
    cause = (
        f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    )
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk is full ({cause}). Free some space; the same command then resumes"
    return cause


def _fail(message: str) -> int:
    print(f"aphasia: error: {message}", file=sys.stderr)
    return 1
