"""`aphasia assess` on a minute of speech in a new process, beside a bare script of its network."""

import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from ratios import argument_parser, give_ratios, run_together
from timing.interfaces import APHASIA
from timing.materials import Materials
from timing.process_tree import cost_of

from aphasia_dist.diarization.weights import CACHED_WEIGHTS, encoder_weights

MOST_SLOWDOWN = 1.5
HERE = Path(__file__).resolve().parent


def seconds(name: str, command: list[object], scratch: Path) -> float:
    shutil.rmtree(scratch / "out", ignore_errors=True)
    cost = cost_of(list(map(str, command)), scratch)
    print(f"{name}: {cost}", flush=True)
    if cost.failure:
        raise SystemExit(1)
    return cost.wall_seconds


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--severity", type=Path, help="a model (default: train one)")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, cache = Path(name), Path(name, "cache")
        os.environ["PYTHONPATH"] = os.pathsep.join([str(HERE), str(HERE.parent)])
        models = {"severity": given.severity.resolve()} if given.severity else {}
        materials = Materials(given.corpus.resolve(), "recording", scratch, models)
        model, (audio,) = Path(materials["severity"]), Path(materials["speech"]).glob("media/*.wav")
        ours = [*APHASIA, "assess", audio, "--model", model, "--out", scratch / "out"]
        peer = [sys.executable, HERE / "stock_network.py", model / "recognizer", audio]

        # A first use downloads nothing here, but compiles every kernel and calibrates the weights.
        (cache / CACHED_WEIGHTS).parent.mkdir(parents=True)
        shutil.copy(encoder_weights(), cache / CACHED_WEIGHTS)
        os.environ.update(APHASIA_CACHE=str(cache), NUMBA_CACHE_DIR=str(cache))
        run_together([[sys.executable, "-c", "from transformers import Wav2Vec2ForCTC"]])
        first = seconds("first use", ours, scratch)
        turns = [
            (seconds("bare script", peer, scratch), seconds("assess", ours, scratch))
            for _ in range(given.repeats)
        ]
    bare, later = map(statistics.median, zip(*turns, strict=True))
    ratios = {"start_up": bare / later, "first_use": bare / first}
    give_ratios(ratios, dict.fromkeys(ratios, 1 / MOST_SLOWDOWN), given.json)


if __name__ == "__main__":
    main()
