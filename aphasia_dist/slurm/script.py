"""The sbatch script of a job."""

import csv
import io
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from aphasia_dist import __version__
from aphasia_dist.problems import UserError
from aphasia_dist.settings.submit import SubmitSettings
from aphasia_dist.slurm.plan import Plan

TEMPLATE = Path(__file__).with_name("job.sbatch")
INTERRUPTED = 75  # the head's exit status when the job is to be requeued: sysexits' EX_TEMPFAIL
VARIABLE = re.compile(r"(\$\w+|\$\{\w+\})")


def render(plan: Plan, site: SubmitSettings) -> str:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, autoescape=False)
    environment.filters |= {"quoted": _quoted, "expanded": _expanded}
    program = site.image.absolute() if site.image else sys.executable
    return environment.from_string(TEMPLATE.read_text()).render(
        options=_options(plan, site),
        site=site,
        logs=site.logs.absolute(),
        scratch=_on_node(site.scratch or "/tmp"),
        needed=[program, *plan.paths],
        program=program,
        container=[*_container_options(plan, site), program],
        version=__version__,
        arguments=plan.arguments,
        interrupted=INTERRUPTED,
    )


def log_file(site: SubmitSettings, job: str) -> Path:
    return site.logs.absolute() / f"{job}.log"


def _options(plan: Plan, site: SubmitSettings) -> list[str]:
    gpus = ":".join(filter(None, ["gpu", site.gpu_type, str(site.gpus)]))
    values = {
        "job-name": f"aphasia-{plan.name}",
        "partition": site.partition,
        "account": site.account,
        "nodes": site.nodes,
        "ntasks-per-node": 1,
        "cpus-per-task": site.cpus,
        "gres": site.gpus and gpus,
        "mem": site.memory and site.slurm_memory,
        "time": site.time,
        "dependency": site.after and ":".join(["afterok", *site.after]),
        "kill-on-invalid-dep": site.after and "yes",
        "signal": f"B:USR1@{site.notice_seconds}",
        "chdir": Path.cwd(),
        "output": f"{str(site.logs.absolute()).replace('%', '%%')}/%j.log",
        "open-mode": "append",
    }
    options = [f"--{name}={_for_sbatch(str(value))}" for name, value in values.items() if value]
    # Without --no-kill, the failure of any node would end the job.
    options += ["--no-kill", "--requeue" if plan.arguments else "--no-requeue", *site.sbatch]
    for option in options:
        if not option.isprintable():
            raise UserError(f"Slurm cannot take {option!r}: it holds a line break or a tab")
    return options


def _container_options(plan: Plan, site: SubmitSettings) -> list[str]:
    options = ["--nv"] * bool(site.gpus) + [f"--bind={_on_node(each)}" for each in site.binds]
    for folder in plan.mounts:
        fields = io.StringIO()  # --bind would split a path at its commas and colons
        csv.writer(fields).writerow(["type=bind", f"src={folder}", f"dst={folder}"])
        options.append(f"--mount={fields.getvalue().rstrip()}")
    return [*options, f"--pwd={Path.cwd()}", *site.apptainer]


def _on_node(path: str) -> str:
    """Absolute, unless it starts with a variable."""
    return path if path.startswith("$") else os.path.abspath(os.path.expanduser(path))


def _for_sbatch(value: str) -> str:
    """sbatch reads its own lines, with backslashes and double quotes, and expands nothing."""
    escaped = re.sub(r'[\\"]', r"\\\g<0>", value)
    return value if shlex.quote(value) == value else f'"{escaped}"'


def _quoted(words: str | Path | Sequence[str | Path]) -> str:
    return shlex.join(map(str, [words] if isinstance(words, str | Path) else words))


def _expanded(text: str) -> str:
    """Quoted, but for `$NAME`, which only the compute node knows."""
    parts = filter(None, VARIABLE.split(text))
    return "".join(f'"{p}"' if VARIABLE.fullmatch(p) else shlex.quote(p) for p in parts)
