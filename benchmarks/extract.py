"""`aphasia extract` beside fp32 Transformers and Kaldi's lattices, on the same cores."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import kaldiio
import numpy as np
import polars as pl
from ratios import argument_parser, give_ratios, run_together, timed
from strong import MAX_STRONG_VARIATION, strong_stage, variation

from aphasia_dist.corpus.clips import MediaWork, participant_clips
from aphasia_dist.corpus.pieces import MAX_PIECE_SECONDS
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.posteriors.index import Features
from aphasia_dist.posteriors.kaldi import KaldiLattices, kaldi_folder
from aphasia_dist.posteriors.recognizer import Recognizer, prepare_recognizer
from aphasia_dist.posteriors.trellis import Posteriors
from aphasia_dist.runtime.cluster import local_cores
from aphasia_dist.settings.extract import ExtractSettings

TARGETS = {"extract": 4.0, "strong": 10.0}
MAX_VARIATION = {"extract": 0.02, "strong": MAX_STRONG_VARIATION}

Rows = list[dict[str, Any]]


def first_minutes(settings: ExtractSettings, minutes: float) -> list[Rows]:
    """Whole media files, dealt to one list for each core so that the lists are equally long."""
    hands: list[Rows] = [[] for _ in range(local_cores())]
    seconds, number = np.zeros(len(hands)), 0
    for path, clips in participant_clips(read_corpus(settings).recordings, []).items():
        if seconds.sum() >= minutes * 60:
            break
        for clip in clips:
            number += 1
            row = {"id": f"u{number}", "audio": str(path), "start": clip.start, "end": clip.end}
            hands[seconds.argmin()].append(row)
        seconds[seconds.argmin()] += MediaWork("", path, clips).seconds
    return [hand for hand in hands if hand]


def end_to_end(
    hands: list[Rows], recognizer: Recognizer, kaldi: KaldiLattices, scratch: Path
) -> tuple[float, float, list[Posteriors]]:
    """The ratio, the variation of the weak posteriors, and the peer's log posteriors."""

    def ours(rows: Rows, out: Path) -> list[object]:
        table = pl.DataFrame(rows, infer_schema_length=None).with_columns(
            text=pl.lit("x"), speaker=0
        )
        table.write_csv(out.with_suffix(".csv"))
        return [
            sys.executable,
            "-m",
            "aphasia_dist",
            "extract",
            out.with_suffix(".csv"),
            "--out",
            out,
        ]

    def stock(rows: Rows, prefix: Path) -> list[object]:
        prefix.with_suffix(".json").write_text(json.dumps(rows))
        script = Path(__file__).with_name("stock_extract.py")
        places = prefix.with_suffix(".json"), kaldi.folder, kaldi_folder()
        return [sys.executable, script, recognizer.checkpoint.folder, *places, kaldi.beam, prefix]

    # Downloading, compiling and quantizing happen once on a machine, so neither side is timed then.
    run_together(
        [ours(hands[0][:1], scratch / "warm"), stock(hands[0][:1], scratch / "warm-stock")]
    )
    command = ours([row for hand in hands for row in hand], scratch / "ours")
    our_seconds, _ = timed(lambda: run_together([command]))
    commands = [stock(hand, scratch / f"stock{i}") for i, hand in enumerate(hands)]
    stock_seconds, _ = timed(lambda: run_together(commands))

    features = Features.open(scratch / "ours")
    audio = features.summary["audio_seconds"]
    print(f"{audio / 60:.1f} min of audio, {len(hands)} cores, {features.summary['precisions']}")
    for name, seconds in (("stock", stock_seconds), ("ours", our_seconds)):
        print(f"  {name}: {seconds:.1f} s, {audio / seconds:.1f}x real time")
    exact = {k: v for path in scratch.glob("stock*.weak") for k, v in kaldiio.load_ark(str(path))}
    rows = features.table.iter_rows(named=True)
    pairs = [(features.sample(row).weak, np.exp(exact[row["id"]])) for row in rows]
    # An utterance that was cut into pieces had another context, whatever the precision.
    whole = [pair for pair in pairs if len(pair[0]) < MAX_PIECE_SECONDS * 50]
    return stock_seconds / our_seconds, variation(whole), [exact[key] for key in sorted(exact)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="of the corpus to use")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = ExtractSettings(corpus=arguments.corpus, out=Path(scratch))
        recognizer = prepare_recognizer(settings)
        language = recognizer.language
        kaldi = KaldiLattices(language.graph, language.columns, 1.0, settings.beam)
        hands = first_minutes(settings, arguments.minutes)
        ratios, variations = {}, {}
        ratios["extract"], variations["extract"], scores = end_to_end(
            hands, recognizer, kaldi, Path(scratch)
        )
        ratios["strong"], variations["strong"] = strong_stage(scores, 1 / 50, recognizer, kaldi)
    for row, limit in MAX_VARIATION.items():
        print(f"{row}: mean total variation {variations[row]:.5f} (at most {limit})")
    give_ratios(ratios, TARGETS, arguments.json)
    if any(variations[row] > limit for row, limit in MAX_VARIATION.items()):
        raise SystemExit("the results differ too much for the ratios to count")


if __name__ == "__main__":
    main()
