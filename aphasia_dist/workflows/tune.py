"""`aphasia tune`: a command's settings in; trials, the best settings and their test out."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.lease import lease
from aphasia_dist.runtime.sweeps.journal import DEFAULTS
from aphasia_dist.runtime.sweeps.running import run_sweep
from aphasia_dist.settings.corpus import OutputSettings
from aphasia_dist.settings.tune import TuneSettings
from aphasia_dist.workflows.outcome import Outcome, write_problems
from aphasia_dist.workflows.running import run_command
from aphasia_dist.workflows.sweep_plan import JOURNALS, open_sweep, prepare, usable_space
from aphasia_dist.workflows.sweep_report import MODEL_REPORT, headline, write_sweep_report
from aphasia_dist.workflows.sweep_results import (
    BEST,
    COMPARISON,
    TRIALS,
    SweepLog,
    failures,
    trials_table,
    write_best,
)
from aphasia_dist.workflows.sweep_testing import compare
from aphasia_dist.workflows.tunables.protocol import SPLITS


def tune(
    command: str,
    settings: OutputSettings,
    sweep: TuneSettings,
    space: Mapping[str, Any] | None = None,
    held: Collection[str] = (),
) -> Outcome:
    """`space` is written as in `aphasia.toml`. Settings named in `held` are not varied."""
    out, problems = settings.out, list[Problem]()
    given = usable_space(command, settings, space or {})
    if (out / "run.json").exists() and not (out / JOURNALS).exists():
        raise UserError(f"{out} holds another command's results: choose another --out")
    with lease(out):
        tunable = prepare(command, settings, problems)
        refuse_to_overwrite(out, (SPLITS, TRIALS, COMPARISON), tunable.input_digests)
        search = open_sweep(tunable, sweep, given, held)
        write_csv(out / SPLITS, tunable.people)
        write_problems(out, problems)  # to be read while the trials run

        log = SweepLog(out, command, tunable.settings, search)
        search.on_news += [lambda _: write_csv(out / TRIALS, trials_table(search)), log.hear]
        run_sweep(search, tunable.objective)
        write_csv(out / TRIALS, trials_table(search))
        problems += failures(out, search)
        if not (winner := search.winner):
            write_problems(out, problems)
            raise UserError(f"no trial finished. The first failed: {search.trials[0].failure}")

        best = replace(tunable.settings, **winner.values)
        write_best(command, best, winner, tunable.measure)
        comparison = compare(tunable, search.journal, search.trials[DEFAULTS - 1], winner, problems)
        write_csv(out / COMPARISON, comparison.table)
        problems += log.log(comparison.metrics | {"best_score": min(winner.scores)})
        has_model = tunable.hand_over(winner.values, search.journal.workspace(winner.number))
    has_model = has_model and _save_winner(command, best, problems)  # which takes the lease itself
    with lease(out):
        problems = list(dict.fromkeys(problems))
        write_problems(out, problems)
        write_sweep_report(command, tunable, search, comparison, has_model, problems)
    ending = f"\nSettings: {out / BEST}" + f"\nModel: {out / 'model'}" * has_model
    return Outcome(headline(tunable, search, comparison) + ending, problems)


def _save_winner(command: str, settings: OutputSettings, problems: list[Problem]) -> bool:
    """The command itself does it, so the model is checked, logged and registered as any other."""
    out = settings.out
    if getattr(settings, "runner", None) == "ray":  # that was for the trials, and this is less work
        changes: dict[str, Any] = {"runner": "auto"}
        settings = replace(settings, **changes)
    try:
        problems += run_command(command, settings).problems
    except UserError as error:
        problems.append(Problem(str(out / BEST), None, f"{command} could not finish: {error}"))
        return False
    (out / "report.html").replace(out / MODEL_REPORT)
    return True
