"""What a sweep tells its user: a few lines, and a page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from aphasia_dist.metrics.bootstrap import FEW_PEOPLE
from aphasia_dist.problems import Problem
from aphasia_dist.reports.overview import causes
from aphasia_dist.reports.page import write_report
from aphasia_dist.reports.sweep import metric_title, sweep_charts, verdict
from aphasia_dist.runtime.sweeps.journal import DEFAULTS
from aphasia_dist.runtime.sweeps.search import importances
from aphasia_dist.runtime.sweeps.sweep import Sweep
from aphasia_dist.workflows.outcome import write_run_record
from aphasia_dist.workflows.sweep_results import trials_table
from aphasia_dist.workflows.sweep_testing import Comparison
from aphasia_dist.workflows.tunables.protocol import Tunable

MODEL_REPORT = "model-report.html"


def headline(tunable: Tunable, sweep: Sweep, comparison: Comparison) -> str:
    winner, defaults = sweep.winner, sweep.trials[DEFAULTS - 1]
    assert winner
    counts = Counter(each.status for each in sweep.trials)
    statuses = ", ".join(f"{count} {status}" for status, count in counts.items())
    best = f"Best {tunable.measure}: {winner.score:.4g}, in trial {winner.number}"
    if defaults.status == "finished":
        best += f" (the defaults: {defaults.score:.4g})"
    used_up = " No other values are left to try." * sweep.is_exhausted
    return f"Trials: {statuses}.{used_up} {best}.\n{_verdict(sweep, comparison)}"


def write_sweep_report(
    command: str,
    tunable: Tunable,
    sweep: Sweep,
    comparison: Comparison,
    has_model: bool,
    problems: Sequence[Problem],
) -> None:
    table = trials_table(sweep)
    record = write_run_record(tunable.settings, tunable.input_digests)
    fixed = {k: v for k, v in record["settings"].items() if k not in sweep.space}
    write_report(
        tunable.settings.out,
        "tune.html",
        record=record | {"settings": asdict(sweep.settings) | fixed},
        command=command,
        measure=tunable.measure,
        space=sweep.space,
        trials=table.to_dicts(),
        winner=sweep.winner,
        defaults=sweep.trials[DEFAULTS - 1],
        charts=sweep_charts(table, sweep.space, [each.scores for each in sweep.trials]),
        importances=importances(sweep.space, sweep.trials),
        comparison=[row | {"title": metric_title(row)} for row in comparison.table.to_dicts()],
        earlier_looks=comparison.earlier_looks,
        verdict=_verdict(sweep, comparison),
        few_people=FEW_PEOPLE,
        model_report=has_model and MODEL_REPORT,
        causes=causes(problems),
    )


def _verdict(sweep: Sweep, comparison: Comparison) -> str:
    rows = comparison.table.to_dicts()
    return verdict(rows[0] if rows else None, sweep.winner is sweep.trials[DEFAULTS - 1])
