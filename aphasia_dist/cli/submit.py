"""`aphasia submit`: its own flags, and anywhere among them the command that is to run."""

import shlex
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from aphasia_dist.cli import tune
from aphasia_dist.cli.arguments import flag_parser, given_values, parse, unknown_argument
from aphasia_dist.cli.commands import COMMANDS, SUBMIT
from aphasia_dist.problems import UserError
from aphasia_dist.settings.config_file import TUNE, read_config
from aphasia_dist.settings.schema import Settings
from aphasia_dist.settings.submit import SubmitSettings
from aphasia_dist.slurm.plan import Plan, plan_of
from aphasia_dist.slurm.scheduler import queue
from aphasia_dist.slurm.script import log_file, render
from aphasia_dist.slurm.site import read_site

CLUSTER = "cluster"
HELP = ("-h", "--help")  # after a command, they ask for that command's
USAGE = f"""aphasia submit [FLAG]... COMMAND [ARGUMENT]...
       aphasia submit [FLAG]... SCRIPT.py [ARGUMENT]...
       aphasia submit [FLAG]... {CLUSTER}"""


def run(arguments: Sequence[str]) -> int:
    """Only the job's number goes to the standard output, for a later `--after`."""
    site, job, config = read(arguments)
    plan = plan_job(site, job, config)
    plan.check(site)
    if site.dry_run:
        print(render(plan, site))
        return 0
    plan.make_folders()

    def tell(number: str) -> None:
        print(number, flush=True)
        print(f"Job {number} is queued. Its log: {log_file(site, number)}", file=sys.stderr)

    return queue(render(plan, site), site, tell)


def read(arguments: Sequence[str]) -> tuple[SubmitSettings, list[str], Path | None]:
    """Flags override `[submit]`, which overrides the profile. All after `--` is the job's."""
    own = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    parser = flag_parser(SUBMIT, SubmitSettings.__doc__, SubmitSettings.fields())
    parser.usage = USAGE
    parsed, job = parser.parse_known_args([each for each in own if each not in HELP])
    if not job and set(own) & set(HELP):
        parser.parse_args(["--help"])
    _refuse_misplaced_flags(job)
    job += [*(each for each in own if each in HELP), *arguments[len(own) + 1 :]]
    job = job[1:] if job[:1] in (["aphasia"], ["python"]) else job
    if not job:
        raise UserError("name what to run, as in `aphasia submit --nodes 2 extract CORPUS`")
    given, config = given_values(parsed)
    values = read_config(config, SUBMIT, COMMANDS) if config else {}
    if config and (name := values.get("site")) and (config.parent / name).is_file():
        values["site"] = str(config.parent / name)
    values |= given
    profile = read_site(values["site"]) if "site" in values else {}
    return SubmitSettings.from_values(profile | values), job, config


def plan_job(site: SubmitSettings, job: list[str], config: Path | None) -> Plan:
    if job == [CLUSTER]:
        return plan_of(CLUSTER, [], site)
    if job[0].endswith(".py"):
        return plan_of(Path(job[0]).stem, job, site, files=[Path(job[0])])
    job = [*job, f"--config={config}"] if config else job
    if job[0] in (SUBMIT, "prefetch"):
        raise UserError(f"run `aphasia {job[0]}` on the login node itself")
    if job[0] == "doctor" and site.gpus:
        job.append(f"--gpus={site.gpus}")
    command, settings = tune.parse(job[1:])[:2] if job[0] == TUNE else parse(job)
    if getattr(settings, "device", None) == "cuda" and not site.gpus:
        raise UserError("--device cuda needs a GPU: give --gpus")
    if not site.dry_run:
        _check_models(command, settings)
    files = [config] if config else []
    return plan_of(job[0], ["-m", "aphasia_dist", *job], site, settings, files)


def _refuse_misplaced_flags(job: Sequence[str]) -> None:
    """Left to the command, a slip in one of our flags would be taken for one of its own."""
    ours = SubmitSettings.fields()
    theirs = {field.flag for each in COMMANDS.values() for field in each.fields()}
    is_script = any(word.endswith(".py") for word in job[:2])
    for flag in (word.partition("=")[0] for word in job[: 1 if is_script else None]):
        is_near = get_close_matches(flag, [field.flag for field in ours], cutoff=0.85)
        if flag.startswith("--") and flag not in theirs and is_near:
            raise unknown_argument(flag, ours)
    if job and job[0].startswith("-"):
        raise UserError(
            f"submit has no flag {job[0]}: see `aphasia submit --help`. "
            "A command's own flags follow its name"
        )


def _check_models(command: str, settings: Settings) -> None:
    from aphasia_dist.workflows.needed_models import missing_models

    if missing := missing_models(command, settings):
        remedy = shlex.join(["aphasia", "prefetch", *missing])
        raise UserError(f"jobs run offline, and a model is not downloaded: run `{remedy}`")
