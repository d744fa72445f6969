"""All GPU checks: gpu.py's on one GPU, then extraction and training on all that Ray has.

Each spread-out run must give the result of one process. `--device cpu` rehearses those alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ratios import EXAMPLE_CORPUS, timed
from safetensors.numpy import load_file
from untrained import save_wav2vec2

from aphasia_dist.posteriors.index import Features
from aphasia_dist.runtime.cluster import node_resources, ray_session

RECORDINGS = sorted(EXAMPLE_CORPUS.glob("synth0[1-5]a.cha"))
MAX_VARIATION = 0.02
# The distance between two trainings' weights, as a share of the way that they have come.
MAX_DRIFT = {"fp32": 0.02, "bf16": 0.3}
SIZES = {
    "hidden_size": 64,
    "intermediate_size": 256,
    "num_attention_heads": 2,
    "conv_dim": [32] * 7,
}
UNMOVED_BY_PADDING = {"feat_extract_norm": "layer", "num_conv_pos_embeddings": 16}
WITHOUT_CHANCE = ["--dropout=0", "--no-masking", "--epochs=2", "--frozen-epochs=1"]


def aphasia(command: str, out: Path, *flags: str) -> float:
    arguments = [sys.executable, "-m", "aphasia_dist", command, *RECORDINGS, f"--out={out}"]
    return timed(lambda: subprocess.run([*arguments, *flags], check=True, stdout=sys.stderr))[0]


def extraction_agrees(network: Path, device: str, scratch: Path) -> bool:
    (text := scratch / "text.txt").write_text("a quick fox jumps\n")
    flags, weak = [f"--recognizer={network}", f"--lm-text={text}"], []
    alone = ["--runner=process", "--device=cpu", "--precision=fp32"]
    for name, where in {"alone": alone, "spread": ["--runner=ray", f"--device={device}"]}.items():
        seconds = aphasia("extract", scratch / name, *flags, *where)
        features = Features.open(scratch / name)
        rows = features.table.iter_rows(named=True)
        weak.append(np.concatenate([features.sample(row).weak for row in rows], dtype=float))
    variation = np.abs(weak[0] - weak[1]).sum(1).mean() / 2
    return _told(variation < MAX_VARIATION, f"extraction: variation {variation:.4f}", seconds)


def trainings_agree(network: Path, device: str, workers: int, precision: str, out: Path) -> bool:
    def weights(folder: Path) -> np.ndarray:
        tensors = load_file(folder / "model.safetensors")
        return np.concatenate([tensors[k].ravel() for k in sorted(tensors) if "lm_head" in k])

    flags = [f"--model={network}", f"--device={device}", f"--precision={precision}"]
    aphasia("finetune", out / "alone", *flags, *WITHOUT_CHANCE, "--runner=process")
    alone, verdicts = weights(out / "alone" / "model"), []
    for stage in range(4):
        spread = [f"--workers={workers}", f"--zero-stage={stage}", "--runner=ray"]
        seconds = aphasia("finetune", out / str(stage), *flags, *WITHOUT_CHANCE, *spread)
        gap = np.linalg.norm(weights(out / str(stage) / "model") - alone)
        drift = gap / np.linalg.norm(alone - weights(network))
        name = f"{workers} workers, ZeRO {stage}, {precision}: drift {drift:.4f}"
        verdicts.append(_told(drift < MAX_DRIFT[precision], name, seconds))
    return all(verdicts)


def _told(holds: bool, name: str, seconds: float) -> bool:
    print(f"{'ok' if holds else 'FAILED'}: {name} ({seconds:.0f} s)", flush=True)
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--precision", choices=MAX_DRIFT, action="append", help="default: both")
    arguments = parser.parse_args()
    device = arguments.device
    with ray_session():
        kind = "GPU" if device == "cuda" else "CPU"
        if not (workers := int(sum(node.get(kind, 0) for node in node_resources()))):
            raise SystemExit("Ray has no GPU. To rehearse on the processor, give --device cpu")
    one_gpu = [sys.executable, Path(__file__).with_name("gpu.py")]
    verdicts = [subprocess.run(one_gpu).returncode == 0] if device == "cuda" else []
    # In the working folder, which all nodes see.
    with tempfile.TemporaryDirectory(prefix="gpu-check-", dir=Path.cwd()) as name:
        scratch = Path(name)
        os.environ.pop("MLFLOW_TRACKING_URI", None)  # these runs are not worth recording
        network = save_wav2vec2(
            scratch / "network", num_hidden_layers=2, **SIZES | UNMOVED_BY_PADDING
        )
        verdicts.append(extraction_agrees(network, device, scratch))
        for precision in arguments.precision or MAX_DRIFT:
            out = scratch / precision
            verdicts.append(trainings_agree(network, device, workers, precision, out))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
