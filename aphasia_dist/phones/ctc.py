"""`--kind ctc`: a phone head on a pretrained encoder."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self, cast

from safetensors.torch import load_file
from torch import nn

from aphasia_dist.acoustic.backbone import any_backbone
from aphasia_dist.acoustic.checkpoint import Checkpoint
from aphasia_dist.acoustic.ctc import CtcBackbone
from aphasia_dist.asr.audio_cache import AudioCache
from aphasia_dist.asr.examples import Example, noises
from aphasia_dist.asr.recipe import FinetuneTask
from aphasia_dist.digests import digest_of
from aphasia_dist.phones.ctc_encoder import layer_count, write_with_new_head
from aphasia_dist.phones.ctc_head import HeadFitting
from aphasia_dist.phones.draft import Vocabulary
from aphasia_dist.phones.kind import Kind, Recipe
from aphasia_dist.phones.speech import Saying, Speech, seconds_of, thinned
from aphasia_dist.problems import UserError
from aphasia_dist.settings.asr import RecipeSettings
from aphasia_dist.settings.recognizer import TrainRecognizerSettings

BATCH_SIZE, LEARNING_RATE = 8, 1e-4
HEAD_RATE_FACTOR = 20
# Of the training speech: a pass over more would only slow each epoch.
VALIDATION_SHARE, MIN_VALIDATION_SECONDS = 0.1, 120


@dataclass
class PhoneTask(FinetuneTask):
    frozen_layers: int
    head: Path

    def __post_init__(self) -> None:
        super().__post_init__()
        self.keeps_frozen_weights = False

    def network(self) -> nn.Module:
        network = super().network()
        network.get_submodule("lm_head").load_state_dict(load_file(self.head))
        return network

    def begin_epoch(self, network: Any, epoch: int) -> None:
        network.requires_grad_(False)
        for module in (*self.backbone.layers(network)[self.frozen_layers :], network.lm_head):
            module.requires_grad_(True)

    def parameter_groups(self, network: Any) -> list[dict[str, Any]]:
        layers = nn.ModuleList(self.backbone.layers(network))
        head_rate = HEAD_RATE_FACTOR * self.learning_rate
        return [
            {"params": list(layers.parameters())},
            {"params": list(network.lm_head.parameters()), "lr": head_rate},
        ]


@dataclass(frozen=True)
class Ctc(Kind):
    cache: AudioCache
    training: Sequence[Example]
    validation: Sequence[Example]
    head: Path

    @classmethod
    def of(
        cls,
        encoder: Checkpoint,
        speech: Speech,
        vocabulary: Vocabulary,
        cache: AudioCache,
        work: Path,
        device: str,
    ) -> Self:
        """All corpora train the one head, which is first fitted alone, on `device`."""
        write_network = partial(write_with_new_head, encoder, len(vocabulary.units))
        draft = vocabulary.draft(work, encoder.digest, write_network)
        backbone, left_out = cast(CtcBackbone, any_backbone(draft)), []

        def examples(sayings: Sequence[Saying]) -> list[Example]:
            kept = []
            for each in sayings:
                units = [unit for token in each.tokens for unit in vocabulary.lexicon[token][0]]
                if backbone.fits(units, each.span.samples):
                    kept.append(Example((each.span,), units))
                else:
                    left_out.append(each)
            return kept

        sayings = list(chain(*speech.training))
        seconds = VALIDATION_SHARE * seconds_of(sayings) + MIN_VALIDATION_SECONDS
        training, validation = examples(sayings), examples(thinned(speech.validation, seconds))
        listed = [list(map(dataclasses.astuple, each)) for each in (training, validation)]
        digest = digest_of(encoder.digest, vocabulary.units, listed)
        if not training or not validation:
            raise UserError("the texts are too long for their utterances' times: check the times")
        fitting = HeadFitting(
            work / f"head-{digest}.safetensors", backbone, training, cache, device
        )
        fitting.run()
        training += noises(len(training))
        return cls(draft, digest, left_out, cache, training, validation, fitting.output)

    def recipe(self, settings: TrainRecognizerSettings) -> Recipe:
        frozen = settings.frozen_layers
        return {
            "batch_size": settings.batch_size or BATCH_SIZE,
            "learning_rate": settings.learning_rate or LEARNING_RATE,
            "dropout": settings.dropout,
            "frozen_layers": layer_count(self.draft) // 2 if frozen is None else frozen,
        }

    def task(self, recipe: Recipe) -> PhoneTask:
        tuning = RecipeSettings(**{k: v for k, v in recipe.items() if k != "frozen_layers"})
        data = self.cache, self.training, self.validation
        return PhoneTask(
            any_backbone(self.draft), tuning, *data, recipe["frozen_layers"], self.head
        )
