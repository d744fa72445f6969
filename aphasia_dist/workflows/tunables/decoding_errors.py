"""Word error of the search's best path, over scores that the network gave once."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from aphasia_dist.digests import digest_of
from aphasia_dist.metrics.alignment import errors_and_words
from aphasia_dist.metrics.references import heard_words
from aphasia_dist.posteriors.recognizer import Recognizer
from aphasia_dist.runtime.placement import Placement
from aphasia_dist.runtime.sweeps.objective import Objective, Step
from aphasia_dist.settings.search_space import Values
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.workflows.tunables.network_scores import Piece
from aphasia_dist.workflows.tunables.protocol import Tally

CORE_SECONDS_PER_UTTERANCE = 0.01


@dataclass(frozen=True)
class Said:
    person: str
    words: Sequence[str]
    pieces: Sequence[Piece]


@dataclass
class Decoding(Objective):
    recognizer: Recognizer
    utterances: Sequence[Said]
    has_own_tokens: bool  # as a phone recognizer has, which need no normalising
    training: TrainingSettings

    def __post_init__(self) -> None:
        heard = [
            (each.words, [(p.path.name, p.offset) for p in each.pieces]) for each in self.utterances
        ]
        self.digest = digest_of(self.recognizer.description(), heard)
        self.core_seconds = CORE_SECONDS_PER_UTTERANCE * len(self.utterances)

    def steps(self, values: Values, folder: Path, placement: Placement) -> Generator[Step]:
        tallies = self.tallies(values, placement.cores)
        rate = sum(each.part for each in tallies) / sum(each.whole for each in tallies)
        yield Step([rate], is_last=True)

    def tallies(self, values: Values, cores: int) -> list[Tally]:
        recognizer = replace(self.recognizer, **values)
        language, scale, beam = recognizer.language, recognizer.acoustic_scale, recognizer.beam
        searcher = language.searcher(recognizer.lm_scale)

        def tally(said: Said) -> Tally:
            heard = []
            for piece in said.pieces:
                # A search that loses every path has heard nothing.
                if search := searcher(piece.read(), scale, beam):
                    spans = language.word_spans(search.best_arcs)
                    heard += [str(language.words[word]) for word, *_ in spans]
            words = heard if self.has_own_tokens else heard_words(" ".join(heard))
            return Tally("wer", said.person, *errors_and_words(said.words, words))

        with ThreadPoolExecutor(cores) as pool:
            return list(pool.map(tally, self.utterances))
