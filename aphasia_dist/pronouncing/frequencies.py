"""How common words are in a language at large."""

from collections.abc import Collection

import langcodes

MAX_WORDS = 30_000
UNCOUNTED_FREQUENCY = 1e-6  # at most, for a word that wordfreq lacks


def general_words(language: str, dictionary: Collection[str]) -> dict[str, float]:
    """The commonest words that `dictionary` has, with probabilities that sum to one."""
    from wordfreq import get_frequency_dict  # slow to import

    ranked = [pair for pair in get_frequency_dict(language).items() if pair[0] in dictionary]
    kept = dict(ranked[:MAX_WORDS])
    total = sum(kept.values())
    return {word: count / total for word, count in kept.items()}


def lexicon_words(language: str, lexicon: Collection[str]) -> dict[str, float]:
    """By frequency if wordfreq has the language and half of its words, or else all alike.

    Of too many words, the commonest are kept, or else the shortest.
    """
    from wordfreq import available_languages, get_frequency_dict

    code = langcodes.standardize_tag(language) if language else ""
    known = get_frequency_dict(code) if code in available_languages() else {}
    counted = {word: known[word] for word in lexicon if word in known}
    if 2 * len(counted) < min(len(lexicon), MAX_WORDS):
        counted = {}
    rarest = min([*counted.values(), UNCOUNTED_FREQUENCY])
    ranked = sorted(lexicon, key=lambda word: (-counted.get(word, 0), len(word), word))
    kept = {word: counted.get(word, rarest) for word in ranked[:MAX_WORDS]}
    total = sum(kept.values())
    return {word: count / total for word, count in kept.items()}
