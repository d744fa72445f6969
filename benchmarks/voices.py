"""How well voices are separated, and how far an examiner then moves the estimate.

Learners and readers are spliced into dialogues of many kinds. All of them are separated, and the
first few of each kind go through `aphasia assess`, beside the participant's clips alone.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from dialogues import Dialogue, Kind, people_of, splice
from scipy.io import wavfile

from aphasia_dist.corpus.audio import SAMPLE_RATE
from aphasia_dist.diarization.job import SeparationJob
from aphasia_dist.diarization.worker import SeparationWorker
from aphasia_dist.settings.severity import AssessSettings
from aphasia_dist.settings.voices import VoiceSettings
from aphasia_dist.workflows.assess import assess

KINDS = {
    "plain": Kind(utterances=20),
    "examiner's turns 1-2 s": Kind(examiner_seconds=(1, 2), turns=8),
    "gaps under 0.15 s": Kind(
        trimmed=True, gap_seconds=(0, 0.15), turns=8, examiner_seconds=(1, 5)
    ),
    "examiner speaks most": Kind(utterances=8, turns=8, examiner_seconds=(8, 15)),
    "examiner speaks twice": Kind(turns=2, examiner_seconds=(2, 4)),
    "halting participant": Kind(halting=True, utterances=8),
    "nearest pitch": Kind(same_pitch=True),
    "two learners, nearest pitch": Kind(examiner="learner", same_pitch=True),
    "two readers, nearest pitch": Kind("reader", same_pitch=True, utterances=6),
    "examiner 15 dB louder": Kind(decibels=15),
    "examiner 15 dB softer": Kind(decibels=-15),
    "8 kHz": Kind(channel="8 kHz"),
    "one room, with noise": Kind(channel="room"),
    "three people": Kind(visitor=True, turns=8),
    "a learner alone": Kind(examiner=None, utterances=20),
    "a reader alone": Kind("reader", None),
    "alone, halting": Kind(examiner=None, halting=True, utterances=8),
    "alone, one utterance": Kind(examiner=None, utterances=1),
}
STEPS_A_SECOND = 100


def right_share(dialogue: Dialogue, spans: list[tuple[float, float, bool]]) -> float:
    """Of the speech time. Spans say whether they are the participant's; time in none is wrong."""
    given = np.full(len(dialogue.samples) * STEPS_A_SECOND // SAMPLE_RATE + 1, -1)
    for start, end, is_own in spans:
        given[round(start * STEPS_A_SECOND) : round(end * STEPS_A_SECOND)] = is_own
    right = [
        given[round(start * STEPS_A_SECOND) : round(end * STEPS_A_SECOND)] == (who == 0)
        for start, end, who in dialogue.speech
    ]
    return float(np.concatenate(right).mean())


def separated(worker: SeparationWorker, dialogue: Dialogue) -> dict[str, float]:
    """With the voice that fits best taken as the participant's."""
    began = time.process_time()
    found = worker.separate(dialogue.samples)
    speed = found.seconds / (time.process_time() - began)
    right = max(
        right_share(dialogue, [(each.start, each.end, each.voice == voice) for each in found.spans])
        for voice in range(found.voices + 1)
    )
    people = len({who for *_, who in dialogue.speech})
    return {"counted": found.voices == people, "right": right, "speed": speed}


def assessed(dialogues: list[Dialogue], model: Path, mixed: bool) -> pl.DataFrame:
    """With `mixed`, also how far the estimate moves when voices are not separated."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def estimates(side: str, **values: object) -> pl.DataFrame:
            files = [scratch / f"{number:03}.wav" for number in range(len(dialogues))]
            for path, each in zip(files, dialogues, strict=True):
                wavfile.write(path, SAMPLE_RATE, getattr(each, side))
            assess(AssessSettings(corpus=files, model=model, out=scratch / "out", **values))
            return pl.read_csv(scratch / "out/assessment.csv").cast({"predicted_aq": pl.Float64})

        alone = estimates("alone", voices=1)["predicted_aq"]
        unseparated = estimates("samples", voices=1)["predicted_aq"] if mixed else alone * np.nan
        found = estimates("samples")
        turns = pl.read_csv(scratch / "out/turns.csv").partition_by("recording")
    spans = [each.select("start", "end", pl.col("speaker") == "PAR").rows() for each in turns]
    return found.select(
        right=pl.Series(list(map(right_share, dialogues, spans, strict=True))),
        doubted=pl.col("caution").fill_null("").str.contains("--participant|--voices"),
        moved=pl.col("predicted_aq") - alone,
        unseparated=unseparated - alone,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, help="speechocean762's folder")
    parser.add_argument("--readers", type=Path, required=True, help="LibriSpeech's folder")
    parser.add_argument("--model", type=Path, help="a severity model trained on --split train")
    parser.add_argument("--people", type=int, default=15, help="of each kind; all, if alone")
    parser.add_argument("--assessed", type=int, default=3, help="of each kind")
    parser.add_argument("--unseparated", action="store_true", help="also assess with --voices 1")
    parser.add_argument("--kind", action="append", choices=KINDS, help="default: all")
    parser.add_argument("--development", action="store_true", help="not the test people")
    arguments = parser.parse_args()
    folders = {"learner": arguments.corpus, "reader": arguments.readers}
    people = {name: people_of(path, not arguments.development) for name, path in folders.items()}
    worker = SeparationWorker(SeparationJob.of(VoiceSettings()), 1)
    for title in arguments.kind or KINDS:
        kind, random = KINDS[title], np.random.default_rng(list(KINDS).index(title))
        chosen = random.permutation(people[kind.participant])
        chosen = chosen if title == "a learner alone" else chosen[: arguments.people]
        dialogues = [
            splice(kind, each, people[kind.examiner or "reader"], random) for each in chosen
        ]
        rows = pl.DataFrame([separated(worker, each) for each in dialogues])
        line = (
            f"{title}: voices counted right in {rows['counted'].sum()} of {rows.height}; "
            f"{rows['right'].mean():.1%} right, {rows['right'].min():.1%} at worst; "
            f"{rows['speed'].median():.0f} times real time"
        )
        # Of two people of one corpus, neither is more the participant than the other.
        if arguments.model and kind.examiner not in (None, kind.participant):
            rows = assessed(dialogues[: arguments.assessed], arguments.model, arguments.unseparated)
            line += (
                f". Assessed {rows.height}: participant found in {(rows['right'] > 0.5).sum()}, "
                f"doubted in {rows['doubted'].sum()}; estimates move "
                + " ".join(f"{each:+.1f}" for each in rows["moved"].fill_null(np.nan))
            )
            if arguments.unseparated:
                line += "; unseparated " + " ".join(
                    f"{each:+.1f}" for each in rows["unseparated"].fill_null(np.nan)
                )
        print(line, flush=True)


if __name__ == "__main__":
    main()
