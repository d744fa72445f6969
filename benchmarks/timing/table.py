"""The costs as a Markdown table."""

from collections.abc import Mapping, Sequence
from typing import Any

from timing.cases import CASES
from timing.interfaces import INTERFACES, has_interface

Costs = Mapping[str, Mapping[str, Any]]
COLUMNS = "Command", "Input", "Limit", "CLI", "CLI / limit", "Python", "Job", "Registry"
LIMITS = {
    "reading": "imports and bytes",
    "chat": "pylangacq",
    "parsing": "spaCy",
    "sounds": "LAME",
    "network": "network",
    "epoch": "plain loop",
}
# A run that waited for more of its time than this shared its cores, or waited for a disk.
MAX_IDLE_SHARE = 0.15


def cell_name(case: str, size: str, interface: str) -> str:
    """Cases that have the same limit share its cell."""
    return f"{CASES[case].limit if interface == 'limit' else case} | {size} | {interface}"


def markdown(costs: Costs, cases: Sequence[str], sizes: Sequence[str]) -> str:
    rows = [COLUMNS, ("---",) * len(COLUMNS)]
    rows += [
        _row(costs, case, size) for case in cases for size in CASES[case].sizes if size in sizes
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _row(costs: Costs, name: str, size: str) -> tuple[str, ...]:
    case = CASES[name]
    limit, cli = (costs.get(cell_name(name, size, each)) for each in ("limit", "cli"))
    cells = [
        _cell(costs.get(cell_name(name, size, each))) if has_interface(case, each) else ""
        for each in INTERFACES
    ]
    ratio = ""
    if limit and cli and not limit["failure"] and not cli["failure"]:
        ratio = f"{cli['wall_seconds'] / limit['wall_seconds']:.1f}"
    beside = f"{_cell(limit)} ({LIMITS[case.limit.split()[0]]})"
    return f"`{name}`", size if len(case.sizes) > 1 else "", beside, cells[0], ratio, *cells[1:]


def _cell(cost: Mapping[str, Any] | None) -> str:
    if cost is None or cost["failure"]:
        return "not run" if cost is None else "failed"
    wall, cpu = cost["wall_seconds"], cost["cpu_seconds"]
    waited = f" (CPU {_seconds(cpu)})" if wall - cpu > MAX_IDLE_SHARE * wall + 0.05 else ""
    return f"{_seconds(wall)} s{waited}, {cost['peak_megabytes']:,} MB"


def _seconds(seconds: float) -> str:
    return f"{seconds:.{(seconds < 1) + (seconds < 20)}f}"
