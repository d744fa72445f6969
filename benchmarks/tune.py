"""Epochs until a sweep equals random search without early stopping, and a served model's latency.

Both sides tune `siamese-s1` over the default space, through the product's own sweep, and begin
with the default settings. The peer draws at random and trains every trial in full. For each seed,
which also picks the validation people, each side's best validation loss is followed epoch by
epoch. The ratio is the peer's epochs over those after which our mean over the seeds is as low as
the peer's final one. Test people play no part.
"""

import math
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from ratios import argument_parser, give_ratios, run_together
from serving import MOST_SLOWDOWN, latency_ratio

from aphasia_dist.posteriors.index import Features
from aphasia_dist.runtime.sweeps.running import run_sweep
from aphasia_dist.settings.severity import TrainSeveritySettings
from aphasia_dist.settings.tune import TuneSettings
from aphasia_dist.workflows.sweep_plan import open_sweep, prepare
from aphasia_dist.workflows.tunables.protocol import Tunable

TARGETS = {"tune": 3.0, "served": 1 / MOST_SLOWDOWN}
SEEDS = (0, 1, 2)
ROUND_TRIALS = 4  # that each of our sweeps gains before the mean is looked at again


def best_by_epoch(tunable: Tunable, budget: TuneSettings, learns: bool = True) -> np.ndarray:
    """One trial after another. A sweep in the same folder goes on where it left off."""
    sweep = open_sweep(tunable, budget, {})
    sweep.learns = learns
    run_sweep(sweep, tunable.objective)
    trials = sweep.trials[: budget.trials]
    # The epoch in which a trial failed was paid for too.
    scores = [s for each in trials for s in [*each.scores, *[math.inf] * bool(each.failure)]]
    return np.minimum.accumulate(scores)


def epochs_until(curve: np.ndarray, loss: float) -> int | None:
    return int(np.argmax(curve <= loss)) + 1 if curve[-1] <= loss else None


def mean_curve(curves: list[np.ndarray]) -> np.ndarray:
    return np.mean([each[: min(map(len, curves))] for each in curves], axis=0)


def tune_ratio(settings: TrainSeveritySettings, trials: int, seeds: list[int]) -> float:
    """0 if we have not caught up within the peer's own epochs."""
    by_seed = [replace(settings, seed=seed, out=settings.out / str(seed)) for seed in seeds]
    in_full = TuneSettings(trials=trials, grace_epochs=settings.epochs)
    peers = [
        best_by_epoch(prepare("train-severity", replace(s, patience=s.epochs), []), in_full, False)
        for s in by_seed
    ]
    target, spent = np.mean([each[-1] for each in peers]), round(np.mean([*map(len, peers)]))

    tunables = [prepare("train-severity", each, []) for each in by_seed]
    counts, ours = [0] * len(seeds), [np.full(1, math.inf)] * len(seeds)
    while not (needed := epochs_until(mean_curve(ours), target)) and min(map(len, ours)) < spent:
        behind = int(np.argmin([*map(len, ours)]))
        counts[behind] += ROUND_TRIALS
        ours[behind] = best_by_epoch(tunables[behind], TuneSettings(trials=counts[behind]))

    for seed, peer, own in zip(seeds, peers, ours, strict=True):
        caught_up = epochs_until(own, peer[-1])
        print(
            f"seed {seed}: the defaults {peer[settings.epochs - 1]:.4f}; random {peer[-1]:.4f} in "
            f"{len(peer)} epochs, found after {epochs_until(peer, peer[-1])}; ours {own[-1]:.4f} "
            f"in {len(own)}, level with it after {caught_up or 'more'}"
        )
    print(f"mean: random {target:.4f} in {spent} epochs; ours after {needed or 'more'}")
    return spent / needed if needed else 0.0


def shortened(folder: Path, utterances: int, copy: Path) -> Path:
    """Features of each recording's first utterances, which share the shards of `folder`."""
    features = Features.open(folder)
    table = features.table.group_by("recording", maintain_order=True).head(utterances)
    Features(copy, table, features.summary).write()
    (copy / "shards").unlink(missing_ok=True)
    (copy / "shards").symlink_to(folder.absolute() / "shards")
    return copy


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--features", type=Path, help="the corpus's features, if already extracted")
    parser.add_argument("--only", choices=list(TARGETS))
    parser.add_argument("--trials", type=int, default=20, help="of random search")
    parser.add_argument("--epochs", type=int, default=20, help="of a trial that runs in full")
    parser.add_argument("--utterances", type=int, help="of each recording (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--out", type=Path, help="keep the sweeps here, so that a rerun resumes")
    given, ratios = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        out = given.out or Path(scratch)
        if given.only != "served":
            features = given.features or out / "features"
            if not given.features:
                command = sys.executable, "-m", "aphasia_dist", "extract", given.corpus
                run_together([[*command, "--out", features]])
            if given.utterances:
                features = shortened(features, given.utterances, out / "shortened")
            settings = TrainSeveritySettings(
                features=features,
                out=out,
                architecture="siamese-s1",
                # The median makes two classes of any corpus.
                cutoff=Features.open(features).table.unique("recording")["aq"].median(),
                epochs=given.epochs,
                runner="process",
            )
            ratios["tune"] = tune_ratio(settings, given.trials, given.seeds)
    if given.only != "tune":
        ratios["served"] = 1 / latency_ratio(given.corpus)
    give_ratios(ratios, TARGETS, given.json)


if __name__ == "__main__":
    main()
