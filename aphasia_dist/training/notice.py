"""A scheduler's notice that the job is about to lose its nodes.

Trainings answer it with a checkpoint, and the job is ended once none is left to write one.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from aphasia_dist.digests import digest_of

NOTICE_VARIABLE = "APHASIA_JOB_FOLDER"


@dataclass(frozen=True)
class Notice:
    folder: Path  # that all nodes see

    @classmethod
    def of_this_job(cls) -> Self | None:
        folder = os.environ.get(NOTICE_VARIABLE)
        return cls(Path(folder)) if folder else None

    def give(self) -> None:
        (self.folder / "notice").write_text("stop")

    def is_given(self) -> bool:
        # The file is always there, and is read: NFS would remember for a minute that it was absent.
        return bool((self.folder / "notice").read_bytes())

    def mark(self, checkpoint: Path, is_saved: bool) -> None:
        """Named by its checkpoint, a training that restarts takes over its own mark."""
        path = self.folder / f"{digest_of(str(checkpoint))}.unsaved"
        if is_saved:
            path.unlink(missing_ok=True)
        else:
            path.touch()

    def is_all_saved(self) -> bool:
        return not any(self.folder.glob("*.unsaved"))
