"""A lexicon and its phones in Kaldi's formats. Kaldi's numbers start at 1, where ours do at 0."""

from collections.abc import Sequence
from itertools import pairwise
from math import log
from pathlib import Path

from aphasia_dist.acoustic.hybrid.tied_states import POSITIONS
from aphasia_dist.files import write_atomically
from aphasia_dist.posteriors.kaldi import run_kaldi

CONTEXT_FREE = 2  # the first units, silence and laughter, sound alike beside any phone

Spellings = Sequence[Sequence[Sequence[int]]]  # for each word, its ways of being said


def write_language(folder: Path, unit_count: int, words: Spellings) -> None:
    """`topology`, `sets` (for finding questions), `roots` (for the tree) and `lexicon.fst`."""
    phones = range(1, unit_count + 1)
    states = "".join(
        f"<State> {i} <PdfClass> {i} <Transition> {i} 0.75 <Transition> {i + 1} 0.25 </State>\n"
        for i in range(POSITIONS)
    )
    write_atomically(
        folder / "topology",
        f"<Topology> <TopologyEntry> <ForPhones> {' '.join(map(str, phones))} </ForPhones>\n"
        f"{states}<State> {POSITIONS} </State> </TopologyEntry> </Topology>\n",
    )
    write_atomically(folder / "sets", "".join(f"{phone}\n" for phone in phones))
    # No root is shared, so that a state tells its phone and its position.
    roots = (f"not-shared {'not-' * (phone <= CONTEXT_FREE)}split {phone}\n" for phone in phones)
    write_atomically(folder / "roots", "".join(roots))
    compiled = run_kaldi("fstcompile", folder=folder, stdin=_lexicon_text(words).encode())
    by_word = run_kaldi("fstarcsort", "--sort_type=olabel", folder=folder, stdin=compiled)
    write_atomically(folder / "lexicon.fst", by_word)


def _lexicon_text(words: Spellings) -> str:
    """State 0 comes before an optional silence, and state 1 before a word."""
    lines, states = [f"0 1 0 0 {log(2)}", f"0 1 1 0 {log(2)}"], 2
    for word, spellings in enumerate(words, start=1):
        for units in spellings:
            path = [1, *range(states, states + len(units) - 1), 0]
            states += len(units) - 1
            for (source, target), unit in zip(pairwise(path), units, strict=True):
                lines.append(f"{source} {target} {unit + 1} {word if source == 1 else 0}")
    return "\n".join([*lines, "1", ""])
