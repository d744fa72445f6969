"""The weights of Resemblyzer's voice encoder, from its makers' wheel or from a user's copy.

The wheel is read and never installed: it would bring a C extension and a science stack with it.
"""

import subprocess
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from aphasia_dist.digests import file_digest
from aphasia_dist.files import cached_file
from aphasia_dist.problems import UserError

PACKAGE = "Resemblyzer==0.1.4"
WHEEL_SHA256 = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"
CHECKPOINT = "pretrained.pt"
CHECKPOINT_SHA256 = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"
CACHED_WEIGHTS = f"voices/{CHECKPOINT_SHA256[:24]}.safetensors"
BANDS, WIDTH, LAYERS = 40, 256, 3
# The checkpoint is a pickle that torch's safe loader does not read. Its digest fixes where the
# numbers lie, so they are read from there: arrays in a row from each of these bytes.
LAYOUT: dict[int, dict[str, tuple[int, ...]]] = {
    6699: {"linear.bias": (WIDTH,)},
    7731: {"linear.weight": (WIDTH, WIDTH)},
    269883: {
        f"lstm.{name}_{side}_l{layer}": (4 * WIDTH, *[inputs] * (name == "weight"))
        for name in ("weight", "bias")
        for layer in range(LAYERS)
        for side, inputs in (("ih", WIDTH if layer else BANDS), ("hh", WIDTH))
    },
}


def encoder_weights(copy: Path | None = None) -> Path:
    """A safetensors file in the cache. `copy` is `pretrained.pt`, or a folder that holds it."""
    if copy:
        copy = copy / CHECKPOINT if copy.is_dir() else copy
        # Every threshold belongs to these very weights.
        if not copy.is_file() or file_digest(copy) != CHECKPOINT_SHA256:
            raise UserError(f"--voice-model: {copy} is not the {CHECKPOINT} of {PACKAGE}")
    return cached_file(CACHED_WEIGHTS, partial(_convert, copy))


def _convert(copy: Path | None, target: Path) -> None:
    content, arrays = copy.read_bytes() if copy else _downloaded(), {}
    for offset, shapes in LAYOUT.items():
        for name, shape in shapes.items():
            arrays[name] = np.ndarray(shape, "<f4", content, offset)
            offset += arrays[name].nbytes
    target.write_bytes(save(arrays))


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
