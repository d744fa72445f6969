"""The least that a command must do, as bare scripts. Arguments: a function's name, then its own.

Each imports what it needs, since imports are much of what is timed.
"""

import csv
import gc
import os
import re
import sys
import wave
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any


def reading(libraries: str, *paths: str) -> None:
    """Import the libraries, and read the bytes."""
    for name in libraries.split(","):
        import_module(name)
    for path in map(Path, paths):
        for file in filter(Path.is_file, [path, *path.rglob("*")]):
            file.read_bytes()


def chat(folder: str) -> None:
    """pylangacq's utterances, into a table."""
    import polars as pl
    import pylangacq

    utterances = pylangacq.read_chat(folder, strict=False).utterances()
    rows = [
        (each.participant, " ".join(token.word for token in each.tokens)) for each in utterances
    ]
    pl.DataFrame(rows, orient="row").write_csv()


def parsing(*tables: str) -> None:
    """spaCy on batches of every text, without the torch that it would import."""
    sys.modules["torch"] = None
    import spacy

    texts = [
        r["text"] for each in tables for r in csv.DictReader(Path(each).read_text().split("\n"))
    ]
    list(spacy.load("en_core_web_sm", exclude=["ner"]).pipe(texts, batch_size=64))


def sounds(speech: str) -> None:
    """As many MP3s as the raters get."""
    from aphasia_dist.corpus.audio import as_mp3

    reading("polars,xlsxwriter")
    for _, samples in islice(_utterances(speech), 100):
        as_mp3(samples)


def network(model: str, speech: str) -> None:
    """Our own fastest form of the network, with no search, checks, files or report."""
    from aphasia_dist.acoustic.backbone import any_backbone
    from aphasia_dist.acoustic.batching import CorePool
    from aphasia_dist.acoustic.checkpoint import find_checkpoint
    from aphasia_dist.allocator import keep_freed_memory

    keep_freed_memory()
    backbone, pool = any_backbone(find_checkpoint(model)), CorePool(os.process_cpu_count() or 1)
    transcriber = backbone.transcriber("auto", "auto")
    list(pool.in_batches(transcriber, _utterances(speech), backbone.batch_seconds / pool.cores))


def epoch(model: str, frozen_layers: str, speech: str) -> None:
    """A plain loop over every utterance, unpadded, with no validation, checkpoint or record."""
    import torch

    from aphasia_dist.acoustic.backbone import any_backbone
    from aphasia_dist.acoustic.checkpoint import find_checkpoint

    backbone = any_backbone(find_checkpoint(model))
    backbone.pads_input = False
    trained = backbone.network().train()
    for part in (*backbone.front_end(trained), *backbone.layers(trained)[: int(frozen_layers)]):
        part.requires_grad_(False)
    optimizer = torch.optim.AdamW(trained.parameters(), 1e-5, fused=True)
    for number, (text, samples) in enumerate(_utterances(speech), 1):
        target = torch.tensor(backbone.target(text).units)
        backbone.losses(trained, [torch.from_numpy(samples)], [target]).sum().backward()
        if number % 16 == 0:
            optimizer.step()
            optimizer.zero_grad()


def _utterances(speech: str) -> Iterator[tuple[str, Any]]:
    import numpy as np

    for path in sorted(Path(speech, "timed").glob("*.cha")):
        with wave.open(f"{speech}/media/{path.stem}.wav") as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(32_768)
        for text, start, end in re.findall("\t(.*) \\. \x15(\\d+)_(\\d+)", path.read_text()):
            yield text, samples[int(start) * 16 : int(end) * 16]


if __name__ == "__main__":
    gc.disable()  # a limit spends no time on it,
    globals()[sys.argv[1]](*sys.argv[2:])
    os._exit(0)  # or on tearing down the interpreter
