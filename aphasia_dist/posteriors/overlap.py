"""Finding people whose sentences trained the language model, which then expects their errors."""

from collections.abc import Callable, Collection, Iterable

from aphasia_dist.corpus.records import Recording
from aphasia_dist.pronouncing.text import sentence_words

MIN_WORDS = 4  # shorter sentences recur by chance
MIN_SHARE = 0.3


def recordings_in_text(
    recordings: Iterable[Recording],
    sentences: Collection[str],
    tokens: Callable[[str], list[str]] = sentence_words,
) -> list[Recording]:
    """Those of whose longer utterances a large share stands, word for word, among `sentences`."""
    found = []
    for recording in recordings:
        forms = [
            [tokens(utterance.text), tokens(utterance.target)]
            for utterance in recording.utterances
            if utterance.is_participant and len(tokens(utterance.text)) >= MIN_WORDS
        ]
        hits = sum(any(" ".join(words) in sentences for words in pair) for pair in forms)
        if hits and hits >= MIN_SHARE * len(forms):
            found.append(recording)
    return found
