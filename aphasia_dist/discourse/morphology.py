"""Where each speaker's word classes come from: `%mor` if they have it, else spaCy."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from aphasia_dist.corpus.records import Recording
from aphasia_dist.discourse.mor import dialect, mor_tags
from aphasia_dist.discourse.samples import Sample
from aphasia_dist.discourse.spacy_tags import Words
from aphasia_dist.discourse.tags import Tag
from aphasia_dist.discourse.utterances import Counted
from aphasia_dist.problems import Problem

SPACY = "spaCy"
UNKNOWN_LANGUAGE = "und"  # ISO 639-3
UTTERANCES_FOR_LANGUAGE = 50


def language(recording: Recording) -> str:
    """A table names no language, and is taken for English if it is mostly in English letters."""
    if recording.languages:
        return recording.languages[0]
    text = "".join(each.target for each in recording.utterances[:UTTERANCES_FOR_LANGUAGE])
    return "eng" if 2 * sum(map(str.isascii, text)) >= len(text) else UNKNOWN_LANGUAGE


class Morphology:
    """The tags of one recording. A speaker's all have one source, so that their tasks compare."""

    def __init__(
        self, recording: Recording, samples: Sequence[Sample], choice: str, problems: list[Problem]
    ) -> None:
        self.language = language(recording)
        self.sources: dict[str, str | None] = {}
        self._spoken: dict[str, list[Counted]] = defaultdict(list)
        for sample in samples:
            self._spoken[sample.speaker] += (each for each in sample.utterances if each.words)
        for speaker, spoken in self._spoken.items():
            self.sources[speaker] = source = self._source(spoken, choice)
            if source == SPACY or choice == "none":
                continue
            cause = "the utterance has no %mor, and is left out of the measures that need it"
            lacking = [each for each in spoken if not _mor(each)]
            if source is None:
                cause = f"speaker '{speaker}' has no %mor, and spaCy is used for English only"
                cause, lacking = f"{cause}; word classes and morphemes are empty", lacking[:1]
            problems += (Problem(str(recording.source), u.utterance.line, cause) for u in lacking)

    def for_spacy(self) -> Iterator[Words]:
        for speaker, spoken in self._spoken.items():
            if self.sources[speaker] == SPACY:
                yield from (tuple(each.words) for each in spoken)

    def tags(self, counted: Counted, by_spacy: Mapping[Words, list[Tag]]) -> list[Tag] | None:
        """None if the utterance has no tags that can be trusted."""
        source, tiers = self.sources[counted.utterance.speaker], counted.utterance.tiers
        if source == SPACY:
            return by_spacy[tuple(counted.words)]
        if source and not counted.words:
            return []
        if source and tiers and tiers.mor and tiers.mor_fits:
            return mor_tags(tiers.mor, tiers.gra)
        return None

    def _source(self, spoken: Sequence[Counted], choice: str) -> str | None:
        if choice == "none":
            return None
        tiers = [mor for each in spoken if (mor := _mor(each))]
        if self.language == "eng" and (choice == "spacy" or 2 * len(tiers) < len(spoken)):
            return SPACY
        return dialect(tiers) if tiers else None


def _mor(counted: Counted) -> str | None:
    return counted.utterance.tiers.mor if counted.utterance.tiers else None
