"""What fine-tunings of one corpus share, and the training that each set of settings makes of it."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from aphasia_dist.acoustic.backbone import Backbone, backbone_of
from aphasia_dist.acoustic.checkpoint import Checkpoint, find_checkpoint
from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.asr.examples import Example, noises, partly_joined
from aphasia_dist.asr.model_folder import check_replaceable
from aphasia_dist.asr.recipe import FinetuneTask
from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.voices import in_one_language, of_tiers
from aphasia_dist.digests import digest_of, file_digest
from aphasia_dist.problems import Problem
from aphasia_dist.settings.asr import FinetuneSettings, RecipeSettings
from aphasia_dist.training.run import Run
from aphasia_dist.workflows.finetune_set import FinetuneSet, read_finetune_set
from aphasia_dist.workflows.training_speech import SPLITS

METHOD_VERSION = 1  # raise it when the same settings come to train another model
MIN_UNPADDED_STEPS = 30  # in fewer, Whisper has not adapted, and stops at the first pause


@dataclass(frozen=True)
class FinetunePlan:
    base: Checkpoint
    language: str | None
    data: FinetuneSet
    test_recordings: list[Recording]
    input_digests: dict[Path, str]

    @property
    def data_digest(self) -> str:
        parts = *self.data.training, self.data.validation
        return digest_of([astuple(example) for each in parts for example in each])

    def task(self, settings: FinetuneSettings) -> FinetuneTask:
        data, stock = self.data, backbone_of(self.base, self.language)
        config = stock.tuned_config(_keeps_padding(stock, data, settings))
        backbone = backbone_of(replace(self.base, config=config), self.language)
        recipe = {field.name: getattr(settings, field.name) for field in RecipeSettings.fields()}
        training = [each for examples in data.training for each in examples]
        if not settings.paper:
            training = _varied(data.training, backbone, settings.seed)
        return FinetuneTask(
            backbone, RecipeSettings(**recipe), data.cache, training, data.validation
        )

    def run(self, settings: FinetuneSettings) -> Run:
        task = self.task(settings)
        examples = [astuple(each) for each in (*task.training, *task.validation)]
        deciding = recipe_of(task) | {"gradient_checkpointing": None}  # may change on resuming
        config = task.backbone.checkpoint.config
        digest = digest_of(METHOD_VERSION, self.base.digest, config, deciding, examples)
        return Run(task, settings.out, digest)


def plan_finetuning(settings: FinetuneSettings, problems: list[Problem]) -> FinetunePlan:
    corpus = read_corpus(settings)
    refuse_to_overwrite(settings.out, (SPLITS, "problems.csv"), corpus.sources)
    problems += corpus.problems
    recordings, language = in_one_language(corpus.recordings, settings.language, problems)
    base = find_checkpoint(settings.model)
    check_replaceable(settings.out / "model", base)
    stock, recordings = backbone_of(base, language), of_tiers(recordings, settings.tier)
    data = read_finetune_set(recordings, stock, Tuning.of(base), settings, problems)
    tested = set(data.people.filter(split="test")["person"])
    digests = {path: file_digest(path) for path in corpus.sources} | data.media_digests
    test = [each for each in recordings if each.person in tested]
    return FinetunePlan(base, language, data, test, digests | {base.folder: base.digest})


def recipe_of(task: FinetuneTask) -> dict[str, Any]:
    """With the values that were left to the model."""
    recipe = {field.name: getattr(task.recipe, field.name) for field in RecipeSettings.fields()}
    chosen = {"learning_rate": task.learning_rate, "dropout": task.dropout}
    return recipe | chosen | {"pad": task.backbone.pads_input}


def _keeps_padding(stock: Backbone, data: FinetuneSet, settings: FinetuneSettings) -> bool:
    if settings.pad is not None:
        return settings.pad
    steps = settings.epochs * math.ceil(sum(map(len, data.training)) / settings.batch_size)
    return stock.pads_input and steps < MIN_UNPADDED_STEPS


def _varied(
    recordings: Sequence[Sequence[Example]], backbone: Backbone, seed: int
) -> list[Example]:
    if backbone.checkpoint.family == "whisper":
        random = np.random.default_rng(seed)
        recordings = [list(partly_joined(each, backbone, random)) for each in recordings]
    examples = [example for each in recordings for example in each]
    return examples + noises(len(examples))
