"""Whether a `%mor` tier has an item for each word of its utterance."""

import re
import warnings
from collections.abc import Mapping

import pylangacq

from aphasia_dist.corpus.records import ChatTiers

# The older `%mor` has items for omitted words, quotation marks and `xxx`, which are not words.
_WORDLESS_ITEMS = re.compile(r" (0\S*\|\S*|[be]q2?\|\S*|unk\|(xxx|yyy|www)\b)")


def unpaired(utterances: Mapping[int, ChatTiers]) -> list[int]:
    """The keys of those whose two tiers pylangacq cannot pair word for word."""
    pairs = {key: tiers for key, tiers in utterances.items() if tiers.main and tiers.mor}
    if not pairs:
        return []
    text = "".join(
        f"*PAR:\t{tiers.main}\n%mor:\t{_WORDLESS_ITEMS.sub('', f' {tiers.mor}').strip() or '.'}\n"
        for tiers in pairs.values()
    )
    with warnings.catch_warnings(action="ignore"):  # they quote the speech
        aligned = pylangacq.CHAT.from_strs([text], parallel=False, strict=False).utterances()
    return [key for key, paired in zip(pairs, aligned, strict=True) if not paired.tokens]
