"""Tuning the decoder of `aphasia extract`. The network runs once, and trials only search."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from aphasia_dist.acoustic.units import read_units
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.digests import file_digest
from aphasia_dist.metrics.references import Reference
from aphasia_dist.posteriors.recognizer import prepare_recognizer
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.cluster import local_cores
from aphasia_dist.settings.extract import ExtractSettings
from aphasia_dist.settings.search_space import Range, Values
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.severity.folds import every_nth
from aphasia_dist.workflows.extract_overlap import people_seen
from aphasia_dist.workflows.extraction import in_language
from aphasia_dist.workflows.outcome import nothing_usable
from aphasia_dist.workflows.training_speech import sampled
from aphasia_dist.workflows.tunables.decoding_errors import Decoding, Said
from aphasia_dist.workflows.tunables.network_scores import network_scores
from aphasia_dist.workflows.tunables.protocol import TEST_EVERY, Tally, Tunable, speech_digest

SCORES = "network-scores"
MAX_UTTERANCES = 600  # on each side: some 5,000 words, and up to 4 GB of a hybrid's scores
TOO_FEW = (
    "tuning the decoder needs timed transcripts of two people that it has not seen, one to test"
)


def variable(settings: ExtractSettings) -> list[str]:
    return ["acoustic_scale", "lm_scale", "beam"]


def prepare(settings: ExtractSettings, problems: list[Problem]) -> Tunable:
    return _Extract(settings, problems)


class _Extract(Tunable):
    """Nothing is trained, so all but the test people serve for validation."""

    measure = "validation word error rate"
    settings: ExtractSettings

    def __init__(self, settings: ExtractSettings, problems: list[Problem]) -> None:
        corpus = read_corpus(settings)
        problems += corpus.problems
        self.settings, self.recognizer = settings, prepare_recognizer(settings)
        self.pronouncer = read_units(self.recognizer.checkpoint).pronouncer
        recordings = in_language(corpus.recordings, self.recognizer, problems)
        seen = people_seen(settings, self.recognizer, recordings, problems)
        recordings = [self._transcribed(each) for each in recordings if each.person not in seen]
        recordings = [each for each in recordings if each.utterances]
        aqs = {each.person: each.aq or 0.0 for each in recordings}
        test = {each.person for each in recordings if each.split == "test"}
        test = test or set(every_nth(aqs, TEST_EVERY, 0) if aqs else ())
        if len(aqs) == len(test):
            raise nothing_usable(settings.out, TOO_FEW, problems)
        rows = [(name, "test" if name in test else "validation") for name in sorted(aqs)]
        self.people = pl.DataFrame(rows, ["person", "split"], orient="row")
        self.tested = sampled([each for each in recordings if each.person in test], MAX_UTTERANCES)
        self.test_digest = speech_digest(self.tested)

        inputs = [*corpus.sources, *filter(None, (settings.lm_text, settings.lexicon))]
        self.input_digests = {path: file_digest(path) for path in inputs}
        others = sampled([each for each in recordings if each.person not in test], MAX_UTTERANCES)
        self.objective = decoding = self._decoding(others, "validation", problems)
        if not decoding.utterances:
            raise nothing_usable(settings.out, "no utterance could be heard", problems)
        scale = self.recognizer.acoustic_scale
        self.resolved = {"acoustic_scale": scale}
        self.space = {
            "acoustic_scale": Range(max(scale / 2, 0.01), min(scale * 2, 2.0), log=True),
            "lm_scale": Range(0.1, 2.0, log=True),
            "beam": Range(8.0, 16.0),
        }

    def test(self, values: Values, folder: Path, problems: list[Problem]) -> list[Tally]:
        return self._decoding(self.tested, "test", problems).tallies(values, local_cores())

    def hand_over(self, values: Values, folder: Path) -> bool:
        return False

    def _words(self, utterance: Utterance, recording: Recording) -> list[str]:
        if self.pronouncer:
            return [] if utterance.has_unintelligible else self.pronouncer.spoken(utterance)
        return Reference.of(utterance.text, (), recording.languages).words

    def _transcribed(self, recording: Recording) -> Recording:
        timed = (u for u in recording.utterances if u.is_participant and u.start is not None)
        return replace(recording, utterances=tuple(u for u in timed if self._words(u, recording)))

    def _decoding(
        self, recordings: Sequence[Recording], split: str, problems: list[Problem]
    ) -> Decoding:
        settings, recognizer = self.settings, self.recognizer
        folder = settings.out / SCORES / split
        scores, plan = network_scores(recognizer.checkpoint, recordings, settings, folder, problems)
        self.input_digests |= plan.digests
        utterances = [
            Said(each.person, self._words(u, each), scores[u.id])
            for each in recordings
            for u in each.utterances
            if u.id in scores
        ]
        where = TrainingSettings(epochs=1, device="cpu", runner=settings.runner)
        return Decoding(recognizer, utterances, bool(self.pronouncer), where)
