"""Lay the synthetic corpus out as AphasiaBank is, for the second part of the tutorial.

python examples/make_bank.py FOLDER
"""

import argparse
import re
from pathlib import Path

import av
import numpy as np
import polars as pl
from xlsxwriter import Workbook

CORPUS = Path(__file__).parent / "corpus"
FIRST_IN_SOUTH = "synth13"
PARTICIPANT = re.compile(r"\|PAR\|[^|]*\|[^|]*\|(?P<type>[^|]*)\|\|Participant\|\|(?P<aq>[\d.]+)")
RATE_HZ = 16_000


def make_bank(bank: Path) -> None:
    visits = pl.DataFrame([copy_visit(path, bank) for path in sorted(CORPUS.glob("*.cha"))])
    patients = visits.filter(pl.col("WAB Type") != "control")
    is_first = pl.col("Participant ID").str.ends_with("a")
    with Workbook(bank / "results.xlsx") as workbook:
        patients.filter(is_first).write_excel(workbook, "Time 1")
        patients.remove(is_first).write_excel(workbook, "Repeats")

    # Those who came back are kept out of training, so that the tutorial can assess their change.
    came_back = pl.col("person").is_duplicated()
    splits = visits.select(person=pl.col("Participant ID").str.head(-1)).with_columns(
        split=pl.when(came_back).then(pl.lit("test")).otherwise(pl.lit("train"))
    )
    splits.unique(maintain_order=True).write_csv(bank / "splits.csv")


def copy_visit(transcript: Path, bank: Path) -> dict[str, str | float]:
    """Returns its row of the workbook, which is then the only place that has its AQ."""
    text, name = transcript.read_text(encoding="utf-8"), transcript.stem
    found = PARTICIPANT.search(text)
    site = "North" if name < FIRST_IN_SOUTH else "South"
    folder = Path("Control" if found["type"] == "control" else "Aphasia", site)

    text = text[: found.start("aq")] + text[found.end("aq") :]
    text = text.replace("|Synthetic|", f"|{site}|").replace(f"{name}, audio", f"{name}, video")
    for tree in ("transcripts", "media"):
        (bank / tree / folder).mkdir(parents=True, exist_ok=True)
    (bank / "transcripts" / folder / transcript.name).write_text(text, encoding="utf-8")
    write_video(transcript.with_suffix(".opus"), bank / "media" / folder / f"{name}.mp4")
    return {"Participant ID": name, "WAB AQ": float(found["aq"]), "WAB Type": found["type"]}


def write_video(source: Path, target: Path) -> None:
    """The sound of `source`, under one black picture."""
    with av.open(source) as sound, av.open(target, "w") as video:
        pictures = video.add_stream("mpeg4", 1, width=64, height=48)
        audio = video.add_stream("aac", RATE_HZ, {"aac_coder": "fast"}, layout="mono")
        black = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))
        video.mux([*pictures.encode(black), *pictures.encode(None)])
        for frame in (*sound.decode(audio=0), None):
            video.mux(audio.encode(frame))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    make_bank(parser.parse_args().folder)
