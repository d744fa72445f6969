"""Tuning `aphasia train-recognizer`: trials share the features and the alignments."""

import shutil
from dataclasses import replace
from pathlib import Path

from aphasia_dist.digests import digest_of
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.sweeps.training_objective import TrainingObjective
from aphasia_dist.settings.recognizer import TrainRecognizerSettings
from aphasia_dist.settings.search_space import Range, Values, around
from aphasia_dist.workflows.recognizer_plan import plan_recognizer
from aphasia_dist.workflows.tunables.protocol import Tally, Tunable, no_test_people


def variable(settings: TrainRecognizerSettings) -> list[str]:
    own = "frozen_layers" if settings.kind == "ctc" else "secondary_weight"
    return ["learning_rate", "batch_size", "dropout", own, "epochs", "patience"]


def prepare(settings: TrainRecognizerSettings, problems: list[Problem]) -> Tunable:
    return _TrainRecognizer(settings, problems)


class _TrainRecognizer(Tunable):
    measure = "validation loss"
    settings: TrainRecognizerSettings
    objective: TrainingObjective[TrainRecognizerSettings]

    def __init__(self, settings: TrainRecognizerSettings, problems: list[Problem]) -> None:
        self.settings, self.plan = settings, plan_recognizer(settings)
        problems += self.plan.problems
        if not (tested := self.plan.data.speech.test):
            raise no_test_people()
        self.objective = TrainingObjective(settings, self.plan.run)
        self.people, self.input_digests = self.plan.data.people, self.plan.digests
        self.test_digest = digest_of([(each.span, each.tokens) for each in tested])
        self.resolved = self.plan.kind.recipe(settings)
        size = self.resolved["batch_size"]
        self.space = {
            "learning_rate": around(self.resolved["learning_rate"], 5),
            "batch_size": tuple(dict.fromkeys([max(size // 2, 1), size, 2 * size])),
            "dropout": Range(0.0, 0.3),
        }
        if settings.kind != "ctc" and len(self.plan.data.speech.training) > 1:
            self.space |= {"secondary_weight": Range(0.0, 1.0)}

    def test(self, values: Values, folder: Path, problems: list[Problem]) -> list[Tally]:
        weights, model = self.objective.trained(values, folder).weights, folder / "model"
        settings = replace(self.settings, **values)
        rows = self.plan.save(settings, weights, model).of_network(settings.device)
        shutil.rmtree(model)
        tokens = f"{self.plan.token_name}_error_rate"
        return [
            *(Tally("phone_error_rate", r.person, r.phone_errors, r.phones) for r in rows),
            *(Tally(tokens, r.person, r.token_errors, r.tokens) for r in rows),
        ]

    def hand_over(self, values: Values, folder: Path) -> bool:
        self.objective.hand_over(values, folder)
        return True
