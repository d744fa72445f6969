"""A phone recognizer's folder before training: its units, lexicon and language model."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from aphasia_dist.acoustic.checkpoint import (
    BIGRAM,
    LEXICON,
    PHONE_FORMAT,
    Checkpoint,
    find_checkpoint,
)
from aphasia_dist.digests import digest_of
from aphasia_dist.files import atomic_folder, write_atomically
from aphasia_dist.phones.speech import Speech
from aphasia_dist.posteriors.bigram_file import bigram_json, open_bigram
from aphasia_dist.posteriors.lexicon import Lexicon
from aphasia_dist.pronouncing.pronouncer import LAUGHTER, SILENCE, Pronouncer


@dataclass(frozen=True)
class Vocabulary:
    units: Sequence[str]
    lexicon: Lexicon  # of the tokens in the speech
    language: str
    files: Mapping[str, str]

    @classmethod
    def of(cls, pronouncer: Pronouncer, speech: Speech) -> Self:
        units = SILENCE, LAUGHTER, *pronouncer.phones
        number = {name: index for index, name in enumerate(units)}
        every = (*speech.training, speech.validation, speech.test)
        tokens = {token for sayings in every for each in sayings for token in each.tokens}
        lexicon = {
            token: [tuple(number[each] for each in way) for way in pronouncer.pronunciations(token)]
            for token in sorted(tokens)
        }
        # As in the paper, from the training people of the first corpus alone.
        bigram = open_bigram([each.tokens for each in speech.training[0]], pronouncer.vocabulary())
        files = {LEXICON: pronouncer.lexicon_text(), BIGRAM: bigram_json(bigram)}
        return cls(units, lexicon, pronouncer.language, files)

    def draft(
        self, work: Path, origin: object, write_network: Callable[[Path], Mapping[str, Any]]
    ) -> Checkpoint:
        """`write_network` adds its files and returns its config. `origin` is all it depends on."""
        described = {"format": PHONE_FORMAT, "language": self.language, "units": self.units}
        folder = work / f"draft-{digest_of(origin, described, self.files)}"
        if not folder.exists():
            with atomic_folder(folder) as partial:
                config = {**write_network(partial), "phones": described}
                for name, text in {**self.files, "config.json": json.dumps(config)}.items():
                    write_atomically(partial / name, text)
        for stale in set(work.glob("draft-" + "[0-9a-f]" * 24)) - {folder}:
            shutil.rmtree(stale)
        return find_checkpoint(str(folder))
