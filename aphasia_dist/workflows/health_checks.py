"""What `aphasia doctor` checks on each machine."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from aphasia_dist import __version__
from aphasia_dist.extras import missing
from aphasia_dist.metrics.syntax import MODEL, require_parser
from aphasia_dist.posteriors.kaldi import kaldi_folder, run_kaldi
from aphasia_dist.problems import UserError
from aphasia_dist.workflows.needed_models import would_download

LEAST_FREE_BYTES = 2 * 10**9  # a recognizer's prepared weights, or one checkpoint
NO_GPU = (
    "ask the scheduler for one, give Apptainer --nv, and see that `nvidia-smi` shows CUDA {} "
    "or later"
)
NO_FLOCK = "choose another folder, or have it mounted with locks (Lustre: flock; NFS: no nolock)"


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "absent", "BROKEN"]  # what is absent is not needed
    subject: str
    text: str


@dataclass(frozen=True)
class Examination:
    version: str
    models: list[str]
    markers: list[Path]  # files that the doctor holds locked, one in each folder
    needs_kaldi: bool
    least_gpus: int

    def __call__(self, counted_gpus: int = 0) -> list[Finding]:
        if self.version != __version__:
            text = f"{__version__}, not {self.version}: use one image or installation on all nodes"
            return [Finding("BROKEN", "aphasia-dist", text)]
        return [
            *_gpus(max(self.least_gpus, counted_gpus)),
            _kaldi(self.needs_kaldi),
            *map(_storage, self.markers),
            *map(_model, self.models),
            *([] if missing("spacy") else [_spacy_model()]),
        ]


def _gpus(needed: int) -> Iterator[Finding]:
    import torch

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if count < max(needed, 1):
        built_for = (torch.version.cuda or "").partition(".")[0]
        mend = NO_GPU.format(built_for) if built_for else "use the CUDA image, or a CUDA torch"
        text = f"torch finds {count}{f' of {needed}' * bool(needed)}. For a GPU, {mend}"
        yield Finding("BROKEN" if needed else "absent", "GPUs", text)
    for index in range(count):
        try:
            ones = torch.ones(8, 8, device=f"cuda:{index}")
            (ones @ ones).sum().item()
            free, whole = (size / 1e9 for size in torch.cuda.mem_get_info(index))
        except RuntimeError as error:
            mend = "use a torch that was built for this GPU and its driver, or another node"
            yield Finding("BROKEN", f"GPU {index}", f"{str(error).splitlines()[0]}: {mend}")
        else:
            text = f"{torch.cuda.get_device_name(index)}, {free:.0f} of {whole:.0f} GB free"
            yield Finding("ok", f"GPU {index}", text)


def _kaldi(is_needed: bool) -> Finding:
    try:
        run_kaldi("fstcompile", folder=Path(tempfile.gettempdir()), stdin=b"0\n")
    except (UserError, OSError) as error:
        return Finding("BROKEN" if is_needed else "absent", "Kaldi", str(error))
    return Finding("ok", "Kaldi", str(kaldi_folder()))


def _storage(marker: Path) -> Finding:
    folder = marker.parent
    try:
        with marker.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fault = f"a lock there does not keep others out: {NO_FLOCK}"
    except BlockingIOError:
        free = shutil.disk_usage(folder).free
        if free >= LEAST_FREE_BYTES:
            return Finding("ok", str(folder), f"writable, locks hold, {free / 1e9:,.0f} GB free")
        fault = f"only {free / 1e9:.1f} GB is free: make room, or choose another folder"
    except FileNotFoundError:
        fault = "this node does not share it: use shared storage, and bind it into the container"
    except OSError as error:
        fault = f"{error.strerror}: mount it for writing and with locks, as on the first node"
    return Finding("BROKEN", str(folder), fault)


def _model(name: str) -> Finding:
    if not would_download(name):
        return Finding("ok", name, "downloaded")
    mend = f"run `aphasia prefetch {name}` where there is internet"
    places = [variable for variable in ("HF_HOME", "APHASIA_CACHE") if variable in os.environ]
    return Finding("BROKEN", name, mend + f", with the same {' and '.join(places)}" * bool(places))


def _spacy_model() -> Finding:
    try:
        require_parser()
    except UserError as error:
        return Finding("BROKEN", MODEL, str(error))
    return Finding("ok", MODEL, "installed")
