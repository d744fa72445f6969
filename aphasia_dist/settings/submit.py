"""Settings of `aphasia submit`, which are also the keys of a site profile."""

import re
from dataclasses import dataclass
from pathlib import Path

from aphasia_dist.problems import UserError
from aphasia_dist.settings.schema import Settings, setting

JOB_NUMBER = re.compile(r"[0-9]+")
MEMORY = re.compile(r"([0-9]+\.?[0-9]*) ?([MGT])I?B?|0", re.IGNORECASE)
SLURM_TIME = re.compile(r"([0-9]+-)?[0-9]+(:[0-9]+){0,2}")


@dataclass(frozen=True, kw_only=True)
class SubmitSettings(Settings):
    """Run a command, a script or a standing Ray cluster on Slurm."""

    site: str | None = setting("a profile of these settings: a100, or a TOML file", None)
    image: Path | None = setting("Apptainer image (default: this installation, bare)", None)
    partition: str | None = setting("Slurm's partition", None)
    account: str | None = setting("Slurm's account to charge", None)
    nodes: int = setting("nodes to run on", 1, at_least=1)
    cpus: int | None = setting("cores on each node (default: Slurm's)", None, at_least=1)
    gpus: int = setting("GPUs on each node", 0, at_least=0)
    gpu_type: str | None = setting("Slurm's name for the GPUs, such as a100", None)
    memory: str | None = setting("on each node, such as 64G (default: Slurm's)", None)
    time: str | None = setting("limit of each run, as 90, 4:00:00 or 2-00 (default: Slurm's)", None)
    notice_seconds: int = setting(
        "stop to checkpoint this long before the limit", 180, at_least=30, at_most=65_535
    )
    requeues: int = setting("most times that the job requeues itself", 20, at_least=0)
    after: tuple[str, ...] = setting("start once this job has succeeded", ())
    binds: tuple[str, ...] = setting("a further folder that the container sees", ())
    shared: tuple[Path, ...] = setting("a folder that all nodes see; others are then refused", ())
    scratch: str | None = setting("each node's folder for temporary files; $NAME is expanded", None)
    logs: Path = setting("folder for the jobs' logs and tokens", Path("~/aphasia-jobs"))
    setup: tuple[str, ...] = setting("a shell line to run first, as `module load apptainer`", ())
    sbatch: tuple[str, ...] = setting("a further option, as in --sbatch=--qos=long", ())
    apptainer: tuple[str, ...] = setting("a further option, as in --apptainer=--userns", ())
    wait: bool = setting("wait for the job, and exit with its status", False)
    dry_run: bool = setting("print the sbatch script, and submit nothing", False)

    def __post_init__(self) -> None:
        super().__post_init__()
        for job in self.after:
            if not JOB_NUMBER.fullmatch(job):
                raise UserError(f"--after takes the number of a Slurm job, not {job!r}")
        if self.memory and not MEMORY.fullmatch(self.memory):
            raise UserError(f"--memory takes a size with its unit, as 64G, not {self.memory!r}")
        if self.time and self.limit_seconds < self.notice_seconds + 120:
            # Slurm may give notice a minute early, and the job must first get somewhere.
            raise UserError(
                f"--time {self.time} is {self.limit_seconds} s to Slurm, which leaves no time to "
                "work before the notice: raise it (H:MM:SS), or lower --notice-seconds"
            )

    @property
    def slurm_memory(self) -> str:
        """Slurm takes whole numbers only, and 0 for all that a node has."""
        size = MEMORY.fullmatch(self.memory or "0")
        if not size or not size[1]:
            return "0"
        megabytes = round(float(size[1]) * 1024 ** "MGT".index(size[2].upper()))
        return f"{megabytes}M" if megabytes % 1024 else f"{megabytes // 1024}G"

    @property
    def limit_seconds(self) -> float:
        """Slurm reads M, M:S and H:M:S, but after days D-H, D-H:M and D-H:M:S."""
        if not self.time or not SLURM_TIME.fullmatch(self.time):
            raise UserError(f"--time takes minutes, H:MM:SS or DAYS-HOURS, not {self.time!r}")
        days, _, clock = self.time.rpartition("-")
        parts = [int(part) for part in clock.split(":")]
        units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
        total = int(days or 0) * 86_400 + sum(p * u for p, u in zip(parts, units, strict=False))
        return total or float("inf")
