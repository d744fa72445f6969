"""`aphasia transcribe` beside batched int8 faster-whisper, on the same cores and weights."""

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ctranslate2.converters import TransformersConverter
from ratios import argument_parser, give_ratios, run_together, timed
from speech_sets import (
    APHASIA,
    MAX_MORE_ERRORS,
    MAX_SECONDS,
    Spoken,
    error_rate,
    texts_in,
    utterances_of,
    write_corpus,
)

from aphasia_dist.acoustic.checkpoint import find_checkpoint
from aphasia_dist.runtime.cluster import local_cores

TARGETS = {"tuned": 2.0, "stock": 1.0}
KINDS = "short", "long", "recording"
PEER = [sys.executable, Path(__file__).with_name("stock_transcribe.py")]


def lengthened(utterances: Sequence[Spoken]) -> list[Spoken]:
    """Each person's, joined into as few as Whisper takes."""
    joined = list[Spoken]()
    for each in utterances:
        last = joined[-1] if joined else None
        if last and last.person == each.person and last.seconds + each.seconds < MAX_SECONDS:
            samples = np.concatenate([last.samples, each.samples])
            joined[-1] = Spoken(each.person, f"{last.text} {each.text}", samples)
        else:
            joined.append(each)
    return joined


def converted(model: str, folder: Path) -> Path:
    source = find_checkpoint(model).folder
    TransformersConverter(str(source)).convert(str(folder), quantization="int8")
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copy(source / name, folder)
    return folder


def peer(
    model: Path, utterances: Sequence[Spoken], is_bare: bool, folder: Path
) -> tuple[float, list[str]]:
    """A process for each core, which is its fastest way, unless there is but one recording."""
    hands = np.array_split(range(len(utterances)), 1 if is_bare else local_cores())
    commands, starts = [], []
    for number, hand in enumerate(hands):
        path = folder / f"peer{number}.csv"
        table = write_corpus(path, [utterances[index] for index in hand])
        table.select("start", "end").write_json(path.with_suffix(".times"))
        starts.append(np.zeros(1) if is_bare else table["start"].to_numpy())
        arguments = [
            path.with_suffix(".wav"),
            local_cores() // len(hands),
            path.with_suffix(".out"),
        ]
        commands.append([*PEER, model, *arguments, *[path.with_suffix(".times")] * (not is_bare)])
    seconds, _ = timed(lambda: run_together(commands))
    texts = []
    for number, own in enumerate(starts):
        heard = [""] * len(own)
        for start, text in json.loads((folder / f"peer{number}.out").read_bytes()):
            heard[np.searchsorted(own, start + 0.01) - 1] += f" {text}"
        texts += heard
    return seconds, texts


def ours(
    model: str, utterances: Sequence[Spoken], is_bare: bool, folder: Path
) -> tuple[float, list[str]]:
    table = folder / "corpus.csv"
    write_corpus(table, utterances)
    source = table.with_suffix(".wav") if is_bare else table
    command = [*APHASIA, "transcribe", source, "--model", model, "--out", folder / "out"]
    seconds, _ = timed(lambda: run_together([command]))
    texts = texts_in(folder / "out")
    return seconds, [" ".join(texts)] if is_bare else texts


def compare(
    name: str, model: str, short: list[Spoken], kinds: Sequence[str], scratch: Path
) -> dict[str, float]:
    """A ratio for each kind of input, and the least of them under `name`."""
    copy, ratios = converted(model, scratch / name), {}
    ours(model, short[:1], False, Path(tempfile.mkdtemp(dir=scratch)))  # numba compiles once
    for kind in kinds:
        utterances = lengthened(short) if kind == "long" else short
        folder, is_bare = Path(tempfile.mkdtemp(dir=scratch)), kind == "recording"
        said = [each.text for each in utterances]
        said = [" ".join(said)] if is_bare else said
        their_seconds, theirs = peer(copy, utterances, is_bare, folder)
        our_seconds, heard = ours(model, utterances, is_bare, folder)
        their_errors, our_errors = error_rate(said, theirs), error_rate(said, heard)
        print(
            f"{name}, {kind}: faster-whisper {their_seconds:.1f} s, WER {their_errors:.3f}; "
            f"ours {our_seconds:.1f} s, WER {our_errors:.3f}"
            + " (LESS ACCURATE)"
            * (our_errors > their_errors + MAX_MORE_ERRORS),
            flush=True,
        )
        ratios[f"{name}_{kind}"] = their_seconds / our_seconds
    return {name: min(ratios.values())} | ratios


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--model", default="openai/whisper-tiny")
    parser.add_argument("--tuned", help="--model after `aphasia finetune` (default: tune it now)")
    parser.add_argument("--people", type=int, default=12, help="test people, of 20 utterances")
    parser.add_argument("--only", choices=TARGETS)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    arguments = parser.parse_args()
    short = utterances_of(arguments.corpus, "test", arguments.people, 20)
    print(f"{len(short)} utterances, {sum(each.seconds for each in short) / 60:.1f} min")
    with tempfile.TemporaryDirectory() as name:
        scratch, tuned = Path(name), arguments.tuned
        if not tuned and arguments.only != "stock":
            table, tuned = scratch / "train.csv", str(scratch / "tuning")
            write_corpus(table, utterances_of(arguments.corpus, "train", 40, 20))
            tuning = ["--model", arguments.model, "--epochs", 3, "--out", tuned]
            run_together([[*APHASIA, "finetune", table, *tuning]])
        ratios = dict[str, float]()
        for row, model in ("tuned", tuned), ("stock", arguments.model):
            if arguments.only in (None, row):
                ratios |= compare(row, model, short, arguments.kinds, scratch)
    give_ratios(ratios, {row: TARGETS[row.split("_")[0]] for row in ratios}, arguments.json)


if __name__ == "__main__":
    main()
