"""Handing a script to Slurm."""

import re
import shutil
import subprocess
from collections.abc import Callable

from aphasia_dist.problems import UserError
from aphasia_dist.settings.submit import SubmitSettings

# Slurm accepts a job that asks for more than it allows, and lets it wait for ever.
HOPELESS = re.compile(r"Partition(Config|NodeLimit|TimeLimit)|BadConstraints|.*Max.*PerJob.*")
PARTITION = "%R (%D nodes, %c cores, %m MB, GPUs %G, time %l)"


def queue(script: str, site: SubmitSettings, tell: Callable[[str], None]) -> int:
    """`tell` is given the job's number at once. With `--wait`, returns the job's exit status."""
    if not shutil.which("sbatch"):
        raise UserError("sbatch is not on the path: submit from a login node, or use --dry-run")
    for earlier in site.after:
        if not _ask("scontrol", "show", "job", earlier):  # Slurm would take it to have succeeded
            raise UserError(f"Slurm knows no job {earlier}: if it has ended, leave out --after")
    pipe = subprocess.PIPE
    command = ["sbatch", "--parsable", *["--wait"] * site.wait]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as sbatch:
        assert sbatch.stdin and sbatch.stdout and sbatch.stderr
        with sbatch.stdin:
            sbatch.stdin.write(script)
        if not (job := sbatch.stdout.readline().strip().partition(";")[0]):
            raise _refusal(sbatch.stderr.read().replace("sbatch: error: ", ""))
        reason = _ask("squeue", "--noheader", f"--jobs={job}", "--format=%r")
        if HOPELESS.fullmatch(reason):
            _ask("scancel", job)
            raise _refusal(f"it asks for more time, nodes, cores or memory than allowed ({reason})")
        tell(job)
        return sbatch.wait()


def _refusal(message: str) -> UserError:
    cause = "; ".join(message.strip().splitlines())
    offered = _ask("sinfo", "--noheader", f"--format={PARTITION}").replace("(null)", "none")
    listed = ", ".join(offered.splitlines())
    return UserError(f"Slurm refuses the job: {cause}" + f". Partitions: {listed}" * bool(listed))


def _ask(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()
