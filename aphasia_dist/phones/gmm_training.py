"""Kaldi's GMM-HMM: monophones from a flat start, then tied triphones, then alignments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from aphasia_dist.files import write_atomically
from aphasia_dist.phones.feature_parts import FOLDER, GMM_FEATURES, Part
from aphasia_dist.phones.kaldi_language import CONTEXT_FREE, write_language
from aphasia_dist.phones.steps import KaldiStep, Spread
from aphasia_dist.posteriors.lexicon import Lexicon

MONOPHONE_PARTS = 3  # half an hour is enough for them
FRAMES_PER_STATE, FRAMES_PER_GAUSSIAN, GAUSSIANS_PER_STATE = 800, 100, 12
SCALES = "--transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1"
FINAL, FINAL_TREE = "final.txt", "tree.txt"


@dataclass(frozen=True)
class Schedule:
    name: str
    iterations: int
    realigned: Sequence[int]  # before these iterations


MONOPHONES = Schedule("mono", 20, (*range(1, 11), 12, 14, 16, 18))
TRIPHONES = Schedule("tri", 16, (6, 12))
ITERATIONS = MONOPHONES.iterations + TRIPHONES.iterations


@dataclass(frozen=True)
class GmmTraining:
    """`folder` lies beside the features' own, and is named by all that decides the result."""

    folder: Path
    parts: Sequence[Part]
    held_out: Sequence[Part]  # aligned at the end, and not learned from
    lexicon: Lexicon
    unit_count: int
    max_states: int

    def run(self, spread: Spread, tick: Callable[[], object]) -> None:
        """Leaves the model, its tree, and `KEY.states` for each part. `tick` marks an iteration."""
        if not (self.folder / FINAL).exists():
            _Stages(self, spread, tick).run()
        for path in self.folder.iterdir():
            if path.is_file() and path.suffix not in (".txt", ".states"):
                path.unlink()


class _Stages:
    def __init__(self, plan: GmmTraining, spread: Spread, tick: Callable[[], object]) -> None:
        self.plan, self.folder, self.spread, self.tick = plan, plan.folder, spread, tick

    def run(self) -> None:
        plan, every = self.plan, [*self.plan.parts, *self.plan.held_out]
        self._write_language(every)
        mono = self._monophones(plan.parts[:MONOPHONE_PARTS])
        final = self._triphones(plan.parts, mono)
        self._align(every, "tri", final, "final")
        self._each(every, "states", f"ali-to-pdf {final} ark:PART.final ark,t:-")
        self._once(FINAL_TREE, "copy-tree --binary=false tri.tree -")
        self._once(FINAL, f"gmm-copy --binary=false {final} -")

    def _write_language(self, parts: Sequence[Part]) -> None:
        numbers = {word: number for number, word in enumerate(self.plan.lexicon, start=1)}
        write_language(self.folder, self.plan.unit_count, list(self.plan.lexicon.values()))
        for part in parts:
            lines = (
                f"{index} {' '.join(str(numbers[token]) for token in each.tokens)}\n"
                for index, each in enumerate(part.sayings)
            )
            write_atomically(self.folder / f"{part.key}.text", "".join(lines))

    def _monophones(self, parts: Sequence[Part]) -> str:
        sample = f"--train-feats={_features(parts[0])}"
        self._once("mono0.mdl", f"gmm-init-mono {sample} topology {GMM_FEATURES} - mono.tree")
        self._compile(parts, "mono")
        self._each(parts, "mono0", "align-equal-compiled ark:PART.mono-graphs FEATURES ark:-")
        states = 3 * self.plan.unit_count
        return self._iterate(MONOPHONES, parts, states, 8 * states)

    def _triphones(self, parts: Sequence[Part], mono: str) -> str:
        self._align(parts, "mono", mono, "mono")
        free = ":".join(map(str, range(1, CONTEXT_FREE + 1)))
        command = f"acc-tree-stats --ci-phones={free} {mono} FEATURES ark:PART.mono -"
        self._each(parts, "contexts", command)
        self._once("contexts", f"sum-tree-stats - {_listed(parts, 'contexts')}")
        self._once("clusters", "cluster-phones contexts sets -")
        self._once("questions", "compile-questions topology clusters -")
        states = min(self.plan.max_states, _frames(parts) // FRAMES_PER_STATE)
        states = max(states, 4 * self.plan.unit_count)
        command = f"build-tree --max-leaves={states} --cluster-thresh=0"
        self._once("tri.tree", f"{command} contexts roots questions topology -")
        self._once("tri0.mdl", "gmm-init-model tri.tree contexts topology -")
        self._each(parts, "tri0", f"convert-ali {mono} tri0.mdl tri.tree ark:PART.mono ark:-")
        return self._iterate(TRIPHONES, parts, states, GAUSSIANS_PER_STATE * states)

    def _iterate(self, schedule: Schedule, parts: Sequence[Part], states: int, most: int) -> str:
        """Re-estimate, with more Gaussians each time but the last few. Returns the last model."""
        name, most = schedule.name, max(min(most, _frames(parts) // FRAMES_PER_GAUSSIAN), states)
        aligned = f"{name}0"
        for iteration in range(schedule.iterations):
            model, following = (f"{name}{iteration + ahead}.mdl" for ahead in (0, 1))
            if iteration in schedule.realigned:
                aligned = f"{name}{iteration}"
                self._align(parts, name, model, aligned)
            if not (self.folder / following).exists():
                sums = f"{name}{iteration}-sums"
                self._each(parts, sums, f"gmm-acc-stats-ali {model} FEATURES ark:PART.{aligned} -")
                self._once(sums, f"gmm-sum-accs - {_listed(parts, sums)}")
                grown = min(iteration / (schedule.iterations - 4), 1)
                size = f"--mix-up={round(states + grown * (most - states))} --power=0.25"
                self._once(following, f"gmm-est {size} --min-gaussian-occupancy=3 {model} {sums} -")
                for path in self.folder.glob("*-sums"):
                    path.unlink()
            self.tick()
        return f"{name}{schedule.iterations}.mdl"

    def _compile(self, parts: Sequence[Part], name: str) -> None:
        command = f"compile-train-graphs {name}.tree {name}0.mdl lexicon.fst ark:PART.text ark:-"
        self._each(parts, f"{name}-graphs", command)

    def _align(self, parts: Sequence[Part], name: str, model: str, suffix: str) -> None:
        self._compile(parts, name)
        command = f"gmm-align-compiled {SCALES} --beam=8 --retry-beam=40 {model}"
        self._each(parts, suffix, f"{command} ark:PART.{name}-graphs FEATURES ark:-")

    def _once(self, output: str, command: str) -> None:
        KaldiStep(self.folder / output, command).run()

    def _each(self, parts: Sequence[Part], suffix: str, command: str) -> None:
        """For each part, whose key and features replace PART and FEATURES."""
        self.spread(
            [
                KaldiStep(
                    self.folder / f"{part.key}.{suffix}",
                    command.replace("PART", part.key).replace("FEATURES", _features(part)),
                    part.seconds,
                )
                for part in parts
            ]
        )


def _features(part: Part) -> str:
    return f"ark:../{FOLDER}/{part.gmm_features.name}"


def _listed(parts: Sequence[Part], suffix: str) -> str:
    return " ".join(f"{part.key}.{suffix}" for part in parts)


def _frames(parts: Sequence[Part]) -> int:
    return sum(int(part.first_frames[-1]) for part in parts)
