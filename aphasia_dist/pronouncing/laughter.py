"""Where in an utterance its speaker laughed."""

import re

from aphasia_dist.corpus.main_tier import MalformedTier, parse_main_tier
from aphasia_dist.corpus.records import Utterance
from aphasia_dist.corpus.words import Word, read_chat_word

LAUGHTER = "<laugh>"

# An event of its own. `[=! laughs]` and `&{l=laughs` mark words said while laughing.
_LAUGH = re.compile(r"&=(laugh|chuckl|giggl|snicker|snigger|titter|大?笑)", re.IGNORECASE)


def words_and_laughter(utterance: Utterance) -> list[str]:
    if utterance.tiers and _LAUGH.search(utterance.tiers.main):
        try:
            return parse_main_tier(utterance.tiers.main, _read_word).said
        except MalformedTier:  # `&=laughs [x 900]` passes a limit only now
            pass
    return utterance.text.split()


def _read_word(token: str) -> Word:
    return Word(said=(LAUGHTER,)) if _LAUGH.match(token) else read_chat_word(token)
