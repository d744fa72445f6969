"""The hybrid recognizer beside its peers: Kaldi's features and lattices, and plain torch."""

import sys
import tempfile
from pathlib import Path

from hybrid_speed import feature_ratio, network_ratios
from ratios import argument_parser, give_ratios, run_together
from strong import MAX_STRONG_VARIATION, strong_stage

from aphasia_dist.acoustic.loading import load_model
from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples
from aphasia_dist.corpus.clips import MediaWork, participant_clips, waves_of
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.posteriors.kaldi import KaldiLattices
from aphasia_dist.posteriors.recognizer import prepare_recognizer
from aphasia_dist.settings.extract import ExtractSettings

TARGETS = {"features": 1.0, "hybrid": 2.0, "hybrid_inference": 2.0, "strong": 10.0}
SECONDS = 90  # of audio


def one_utterance_each(settings: ExtractSettings) -> list[Samples]:
    """From media files at even steps through the corpus."""
    media = list(participant_clips(read_corpus(settings).recordings, []).items())
    waves: list[Samples] = []
    for path, clips in media[:: len(media) // 40 + 1]:
        waves += [wave for _, wave in waves_of(MediaWork("", path, clips[:1]), [])]
        if sum(map(len, waves)) > SECONDS * SAMPLE_RATE:
            break
    return waves


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--recognizer", help="a trained hybrid (default: train a small one first)")
    parser.add_argument("--size", choices=["full", "small"], default="full", help="of the network")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.recognizer:
            command = [sys.executable, "-m", "aphasia_dist", "train-recognizer", arguments.corpus]
            run_together([[*command, "--kind=tdnn-blstm", "--size=small", "--out", scratch]])
        name = arguments.recognizer or scratch
        settings = ExtractSettings(corpus=arguments.corpus, out=Path(scratch), recognizer=name)
        recognizer, waves = prepare_recognizer(settings), one_utterance_each(settings)
        model = load_model(recognizer.checkpoint, "cpu", "auto")
    networks, language = network_ratios(arguments.size), recognizer.language
    ratios = {"features": feature_ratio(waves)}
    ratios |= {"hybrid": networks["training"], "hybrid_inference": networks["inference"]}
    kaldi = KaldiLattices(
        language.graph, language.columns, recognizer.acoustic_scale, settings.beam
    )
    scores = [frames.searched() for frames in model(waves)]
    ratios["strong"], found = strong_stage(
        scores, model.frame_samples / SAMPLE_RATE, recognizer, kaldi
    )
    print(f"strong: mean total variation {found:.5f} (at most {MAX_STRONG_VARIATION})")
    give_ratios(ratios, TARGETS, arguments.json)
    if found > MAX_STRONG_VARIATION:
        raise SystemExit("the results differ too much for the ratio to count")


if __name__ == "__main__":
    main()
