"""Tuning `aphasia finetune`: trials share the decoded audio, and are scored by validation loss."""

import shutil
from dataclasses import replace
from pathlib import Path

from aphasia_dist.acoustic.checkpoint import find_checkpoint
from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.asr.model_folder import save_model
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.sweeps.training_objective import TrainingObjective
from aphasia_dist.settings.asr import FinetuneSettings, RecipeSettings
from aphasia_dist.settings.search_space import Range, Values, around
from aphasia_dist.workflows.finetune_check import utterance_errors
from aphasia_dist.workflows.finetune_plan import plan_finetuning, recipe_of
from aphasia_dist.workflows.tunables.protocol import Tally, Tunable, no_test_people, speech_digest


def variable(settings: FinetuneSettings) -> list[str]:
    """With another `text`, losses could not be compared."""
    recipe = [each.name for each in RecipeSettings.fields()]
    return [n for n in recipe if n not in ("text", "gradient_checkpointing")] + [
        "epochs",
        "patience",
    ]


def prepare(settings: FinetuneSettings, problems: list[Problem]) -> Tunable:
    return _Finetune(settings, problems)


class _Finetune(Tunable):
    measure = "validation loss"
    settings: FinetuneSettings
    objective: TrainingObjective[FinetuneSettings]

    def __init__(self, settings: FinetuneSettings, problems: list[Problem]) -> None:
        self.settings, self.plan = settings, plan_finetuning(settings, problems)
        earlier = Tuning.of(self.plan.base)
        self.tested = [
            each
            for each in self.plan.test_recordings
            if not (earlier and earlier.has_seen(each.person, each.name))
        ]
        if not self.tested:
            raise no_test_people()
        self.objective = TrainingObjective(settings, replace(self.plan, test_recordings=[]).run)
        self.people, self.input_digests = self.plan.data.people, self.plan.input_digests
        self.test_digest = speech_digest(self.tested)
        self.resolved = recipe_of(self.plan.task(settings))
        self.space = {
            "learning_rate": around(self.resolved["learning_rate"], 10),
            "batch_size": (8, 16, 32),
            "warmup": Range(0.0, 0.3),
            "dropout": Range(0.0, 0.2),
            "weight_decay": Range(1e-6, 0.1, log=True),
        }

    def test(self, values: Values, folder: Path, problems: list[Problem]) -> list[Tally]:
        settings, scratch = replace(self.settings, **values), folder / "test"
        task, weights = self.plan.task(settings), self.objective.trained(values, folder).weights
        save_model(scratch / "model", task.backbone, weights, recipe_of(task), [])
        model, language = find_checkpoint(str(scratch / "model")), self.plan.language
        rows = utterance_errors(model, self.tested, language, settings, scratch / "heard", problems)
        tallies = [Tally("wer", *row) for row in rows]
        shutil.rmtree(scratch)
        return tallies

    def hand_over(self, values: Values, folder: Path) -> bool:
        self.objective.hand_over(values, folder)
        return True
