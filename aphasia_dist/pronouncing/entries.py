"""The lines of a lexicon file."""

import re
from importlib import metadata
from pathlib import Path

from aphasia_dist.problems import UserError
from aphasia_dist.pronouncing.text import numbered_lines, plain_word

Entries = list[tuple[int, str, list[str]]]  # line, word, names of units


def cmudict_path() -> Path:
    package = metadata.distribution("pocketsphinx")
    return Path(str(package.locate_file("pocketsphinx/model/en-us/cmudict-en-us.dict")))


def read_entries(path: Path) -> Entries:
    """A word and its units on each line, as in CMUdict and Kaldi. `word(2)` is a variant."""
    entries = []
    for number, line in numbered_lines(path):
        if line.startswith((";;;", "#")):
            continue
        word, *names = re.findall(r"[^\s,;\"]+", line.partition(" #")[0]) or [""]
        if word and not names:
            raise UserError(f"{path}:{number}: a word needs its units after it")
        if word:
            entries.append((number, plain_word(re.sub(r"\(\d+\)$", "", word)), names))
    if not entries:
        raise UserError(f"{path} holds no words")
    return entries
