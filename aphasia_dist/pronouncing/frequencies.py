"""How common words are in a language at large."""

from collections.abc import Collection

MAX_WORDS = 30_000


def general_words(language: str, dictionary: Collection[str]) -> dict[str, float]:
    """The commonest words that `dictionary` has, with probabilities that sum to one."""
    from wordfreq import get_frequency_dict  # slow to import

    ranked = [pair for pair in get_frequency_dict(language).items() if pair[0] in dictionary]
    kept = dict(ranked[:MAX_WORDS])
    total = sum(kept.values())
    return {word: count / total for word, count in kept.items()}
