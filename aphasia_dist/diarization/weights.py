"""The weights of Resemblyzer's voice encoder, from its makers' wheel or from a user's copy.

The wheel is read and never installed: it would bring a C extension and a science stack with it.
"""

import io
import subprocess
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from aphasia_dist.digests import file_digest
from aphasia_dist.files import cached_file
from aphasia_dist.problems import UserError

PACKAGE = "Resemblyzer==0.1.4"
WHEEL_SHA256 = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"
CHECKPOINT = "pretrained.pt"
CHECKPOINT_SHA256 = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"


def encoder_weights(copy: Path | None = None) -> Path:
    """A safetensors file in the cache. `copy` is `pretrained.pt`, or a folder that holds it."""
    if copy:
        copy = copy / CHECKPOINT if copy.is_dir() else copy
        # Every threshold belongs to these very weights.
        if not copy.is_file() or file_digest(copy) != CHECKPOINT_SHA256:
            raise UserError(f"--voice-model: {copy} is not the {CHECKPOINT} of {PACKAGE}")
    return cached_file(f"voices/{CHECKPOINT_SHA256[:24]}.safetensors", partial(_convert, copy))


def _convert(copy: Path | None, target: Path) -> None:
    content = copy.read_bytes() if copy else _downloaded()
    import torch
    from safetensors.torch import save

    state = torch.load(io.BytesIO(content), "cpu", weights_only=True)["model_state"]
    network = {k: v.clone() for k, v in state.items() if k.startswith(("lstm.", "linear."))}
    target.write_bytes(save(network))


def _downloaded() -> bytes:
    """pip knows the site's mirror, proxy and certificates."""
    with tempfile.TemporaryDirectory() as name:
        wanted = Path(name, "wanted.txt")
        wanted.write_text(f"{PACKAGE} --hash=sha256:{WHEEL_SHA256}\n")
        command = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check"]
        command += ["--no-deps", "--only-binary=:all:", "--retries=1", f"-r{wanted}", f"-d{name}"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise UserError(
                f"the speaker model could not be fetched ({cause}). Run `aphasia prefetch` where "
                "there is a network, give --voice-model, or use --voices 1 if one person speaks"
            )
        with zipfile.ZipFile(next(Path(name).glob("*.whl"))) as wheel:
            return wheel.read(f"resemblyzer/{CHECKPOINT}")
