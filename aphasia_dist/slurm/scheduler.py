"""Handing a script to Slurm."""

import shutil
import subprocess
from collections.abc import Callable

from aphasia_dist.problems import UserError

PREFIXES = ("sbatch: error: ", "allocation failure: ")


def queue(script: str, wait: bool, tell: Callable[[str], None]) -> int:
    """`tell` is given the job's number at once. With `wait`, returns the job's exit status."""
    if not shutil.which("sbatch"):
        raise UserError("sbatch is not on the path: submit from a login node, or use --dry-run")
    # Slurm accepts a job that exceeds its partition's limits, and leaves it waiting for ever.
    trial = subprocess.run(["sbatch", "--test-only"], input=script, capture_output=True, text=True)
    if trial.returncode:
        raise _refusal(trial.stderr)
    pipe = subprocess.PIPE
    command = ["sbatch", "--parsable", *["--wait"] * wait]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as sbatch:
        assert sbatch.stdin and sbatch.stdout and sbatch.stderr
        with sbatch.stdin:
            sbatch.stdin.write(script)
        if not (job := sbatch.stdout.readline().strip().partition(";")[0]):
            raise _refusal(sbatch.stderr.read())
        tell(job)
        return sbatch.wait()


def _refusal(message: str) -> UserError:
    for prefix in PREFIXES:
        message = message.replace(prefix, "")
    cause = "; ".join(message.strip().splitlines())
    columns = "%R (%D nodes, %c cores, %m MB, GPUs %G, time %l)"
    offer = subprocess.run(["sinfo", "--noheader", "-o", columns], capture_output=True, text=True)
    listed = ", ".join(offer.stdout.replace("(null)", "none").splitlines())
    return UserError(f"Slurm refuses the job: {cause}" + f". Partitions: {listed}" * bool(listed))
