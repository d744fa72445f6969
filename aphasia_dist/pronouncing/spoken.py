"""An utterance's words, with what its `text` does not tell: laughter, and which are fragments."""

import re

from aphasia_dist.corpus.main_tier import MalformedTier, parse_main_tier
from aphasia_dist.corpus.records import Utterance
from aphasia_dist.corpus.words import Word, read_chat_word

LAUGHTER = "<laugh>"

# An event of its own. `[=! laughs]` and `&{l=laughs` mark words said while laughing.
_LAUGH = re.compile(r"&=(laugh|chuckl|giggl|snicker|snigger|titter|大?笑)", re.IGNORECASE)
_FRAGMENT = re.compile(r"&[+\w]")  # older transcripts have no plus


def spoken_words(utterance: Utterance) -> list[str]:
    """A fragment ends in a hyphen."""
    if utterance.tiers:
        try:
            return parse_main_tier(utterance.tiers.main, _read_word).said
        except MalformedTier:  # `&=laughs [x 900]` passes a limit only now
            pass
    return utterance.text.split()


def _read_word(token: str) -> Word:
    if _LAUGH.match(token):
        return Word(said=(LAUGHTER,))
    said, meant, _ = read_chat_word(token)
    fragments = len(said) - len(meant) if _FRAGMENT.match(token) or "↫" in token else 0
    return Word(tuple(f"{word}-" if i < fragments else word for i, word in enumerate(said)))
