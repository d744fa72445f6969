"""How extraction grows: on two nodes, on ten times the corpus, and at 100,000 utterances."""

import dataclasses
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import polars as pl
import psutil
from nodes import Cluster, cluster_of
from projection import measured_costs, project
from ratios import argument_parser, give_ratios
from untrained import save_wav2vec2

from aphasia_dist.corpus.clips import Clip, MediaWork, participant_clips
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.settings.corpus import CorpusSettings

TARGETS = {"scale": 1.8, "tenfold": 10 / 11}
CLIPS_A_FILE, CLIP_SECONDS = 100, 0.12  # of the driver's corpus, which spares the workers
TINY = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1, "conv_dim": [8] * 7}


class Timing(NamedTuple):
    seconds: float
    worker_megabytes: float  # the largest worker's peak
    driver_megabytes: float
    driver_core_seconds: float


def write_corpus(folder: Path, works: Sequence[MediaWork]) -> Path:
    """A table, and a link for each work, so that a file can be used again as another's."""
    folder.mkdir()
    rows = []
    for number, work in enumerate(works):
        link = folder / f"{number}{work.path.suffix}"
        link.symlink_to(work.path)
        rows += [(link.name, f"p{number}", "some words", c.start, c.end) for c in work.clips]
    columns = ["audio", "speaker", "text", "start", "end"]
    pl.DataFrame(rows, columns, orient="row").write_csv(folder / "corpus.csv")
    return folder / "corpus.csv"


def extract(cluster: Cluster, corpus: Path, *flags: str) -> Timing:
    """The whole command, whose driver has no core of its own."""
    peak, own_peak, began = 0, 0, time.perf_counter()
    with tempfile.TemporaryDirectory() as out:
        pinned = ["taskset", "-c", ",".join(map(str, cluster.cores))]
        command = [*pinned, sys.executable, "-m", "aphasia_dist", "extract", corpus, "--out", out]
        driver = subprocess.Popen([*command, "--strict", *flags], env=cluster.environment)
        looked_at = began
        while not (ended := os.wait4(driver.pid, os.WNOHANG))[0]:
            own_peak = max(own_peak, _peak_kilobytes(driver.pid))  # wait4's would include ours
            time.sleep(0.05)
            if time.perf_counter() - looked_at > 1:
                peak, looked_at = max(peak, _worker_kilobytes(cluster)), time.perf_counter()
        seconds, (_, driver.returncode, usage) = time.perf_counter() - began, ended
    if driver.returncode:
        raise SystemExit("extraction failed")
    return Timing(seconds, peak / 1024, own_peak / 1024, usage.ru_utime + usage.ru_stime)


def _worker_kilobytes(cluster: Cluster) -> int:
    peaks = [0]
    for process in (each for node in cluster.nodes for each in node.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            if process.name().startswith("ray::_run"):
                peaks.append(_peak_kilobytes(process.pid))
    return max(peaks)


def _peak_kilobytes(process: int) -> int:
    with suppress(OSError, IndexError):  # it has ended
        return int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0])
    return 0


def time_the_driver(cluster: Cluster, work: MediaWork, utterances: int, scratch: Path) -> Timing:
    """On a network and a language model so small that the workers keep up."""
    first = work.clips[0].start
    starts = [first + CLIP_SECONDS * number for number in range(CLIPS_A_FILE)]
    work = dataclasses.replace(work, clips=[Clip("", s, s + CLIP_SECONDS) for s in starts])
    corpus = write_corpus(scratch / "many", [work] * (utterances // CLIPS_A_FILE))
    network = save_wav2vec2(scratch / "network", num_hidden_layers=1, **TINY)
    (text := scratch / "text.txt").write_text("a quick fox jumps\n")
    return extract(cluster, corpus, f"--recognizer={network}", f"--lm-text={text}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="of speech in the large corpus")
    parser.add_argument("--utterances", type=int, default=100_000, help="for the driver")
    parser.add_argument("--gpu-speed", type=float, default=1000, help="as gpu.py gives it")
    arguments = parser.parse_args()
    recordings = read_corpus(CorpusSettings(corpus=(arguments.corpus,), out=Path())).recordings
    own = [MediaWork("", path, clips) for path, clips in participant_clips(recordings, []).items()]
    tenth: list[MediaWork] = []
    for work in cycle(own):
        tenth.append(work)
        if (minutes := sum(each.seconds for each in tenth) / 6) >= arguments.minutes:
            break
    costs = measured_costs(tenth)  # which also fills the caches

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small = write_corpus(scratch / "small", tenth)
        large = write_corpus(scratch / "large", tenth * 10)
        with cluster_of(1) as cluster:
            one = extract(cluster, large)
        with cluster_of(2) as cluster:
            two, short = extract(cluster, large), extract(cluster, small)
            longest = max(own, key=lambda each: each.seconds)
            many = time_the_driver(cluster, longest, arguments.utterances, scratch)

    rows = {
        f"{minutes:.0f} min on one node": one,
        f"{minutes:.0f} min on two nodes": two,
        f"{minutes / 10:.1f} min on two nodes": short,
        f"{arguments.utterances:,} utterances": many,
    }
    for row, timing in rows.items():
        print(f"{row}:", ", ".join(f"{k} {v:.1f}" for k, v in timing._asdict().items()))
    print(project(costs, many.driver_core_seconds / arguments.utterances, arguments.gpu_speed))
    ratios = {"scale": one.seconds / two.seconds, "tenfold": 10 * short.seconds / two.seconds}
    give_ratios(ratios, TARGETS, arguments.json)


if __name__ == "__main__":
    main()
