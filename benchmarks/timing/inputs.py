"""Recasts a corpus at one size. Arguments: the corpus, the size's name, and the folder to fill.

A corpus that is too small is repeated. AQs, hypotheses and ratings are drawn at random: they
serve to time the commands, and no result from them means anything.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import polars as pl
from speech_sets import Spoken, utterances_of, write_corpus

from aphasia_dist.ratings.scale import DIMENSIONS
from timing.sizes import SIZES, Size

HEADER = """@UTF8
@Begin
@Languages:\teng
@Participants:\tPAR Participant
@ID:\teng|timing|PAR|||||Participant||{aq}|
@Media:\t{name}, audio
"""
MAX_PEOPLE, RATERS, WRONG_WORDS = 30, 3, 0.2


def recordings(corpus: Path, size: Size) -> Iterator[tuple[str, list[Spoken]]]:
    """People take turns, and each visit goes on where the person's last one ended."""
    people = min(size.recordings, MAX_PEOPLE)
    each = 1 + round(size.recordings * size.seconds_each / people / 2)
    said = defaultdict[str, list[Spoken]](list)
    for spoken in utterances_of(corpus, None, people, each):
        said[spoken.person].append(spoken)
    sources = list(map(cycle, said.values()))
    for number in range(size.recordings):
        visit, person = divmod(number, people)
        source = sources[person % len(sources)]
        taken = [next(source)]
        while sum(u.seconds for u in taken) + taken[-1].seconds / 2 < size.seconds_each:
            taken.append(next(source))
        yield f"person{person + 1:02}{chr(ord('a') + visit)}", taken


def write_recording(folder: Path, name: str, utterances: Sequence[Spoken], aq: int) -> pl.DataFrame:
    table = write_corpus(folder / "media" / f"{name}.csv", utterances)
    (folder / "media" / f"{name}.csv").unlink()
    rows = table.select("text", "start", "end").rows()
    bullets = {
        "timed": [f" \x15{round(start * 1000)}_{round(end * 1000)}\x15" for _, start, end in rows],
        "untimed": [""] * len(rows),
    }
    for kind, ends in bullets.items():
        tiers = "".join(f"*PAR:\t{row[0]} .{end}\n" for row, end in zip(rows, ends, strict=True))
        (folder / kind / f"{name}.cha").write_text(
            HEADER.format(aq=aq, name=name) + tiers + "@End\n"
        )
    return table.select(id=pl.Series(f"{name}-{n + 1:04}" for n in range(len(rows))), text="text")


def main(corpus: str, size: str, name: str) -> None:
    folder, random = Path(name), np.random.default_rng(0)
    for part in ("media", "timed", "untimed"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    references = pl.concat(
        write_recording(folder, *recording, aq=random.integers(60, 100) + 20 * (number % 2) - 19)
        for number, recording in enumerate(recordings(Path(corpus), SIZES[size]))
    )
    words = references["text"].str.split(" ").to_list()
    vocabulary = sorted({word for each in words for word in each})
    misheard = [
        " ".join(random.choice(vocabulary) if random.random() < WRONG_WORDS else w for w in each)
        for each in words
    ]
    references.write_csv(folder / "references.csv")
    references.with_columns(text=pl.Series(misheard)).write_csv(folder / "hypotheses.csv")
    ratings = references.select("id").join(pl.DataFrame({"rater": range(RATERS)}), how="cross")
    scores = {name: random.integers(1, 6, ratings.height) for name in DIMENSIONS}
    ratings.with_columns(**scores).write_csv(folder / "ratings.csv")


if __name__ == "__main__":
    main(*sys.argv[1:])
