"""Tuning `aphasia train-severity`: setting test people aside, for the regression or for a CNN."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path

import polars as pl

from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.digests import file_digest
from aphasia_dist.extras import require
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.settings.search_space import Values
from aphasia_dist.settings.severity import DEFAULT_ARCHITECTURE, TrainSeveritySettings
from aphasia_dist.settings.severity_recipe import CnnRecipe, RegressionRecipe
from aphasia_dist.severity.folds import every_nth, final_fold
from aphasia_dist.severity.model import check_replaceable
from aphasia_dist.workflows.severity_set import check_enough, read_severity_set
from aphasia_dist.workflows.train_severity import checked_inputs
from aphasia_dist.workflows.tunables.protocol import SPLITS, TEST_EVERY, Tally, Tunable

VALIDATION_EVERY = 4  # of the people who remain


def variable(settings: TrainSeveritySettings) -> list[str]:
    if settings.architecture == DEFAULT_ARCHITECTURE:
        return [each.name for each in RegressionRecipe.fields()]
    return [*(each.name for each in CnnRecipe.fields()), "architecture", "epochs", "patience"]


def prepare(settings: TrainSeveritySettings, problems: list[Problem]) -> Tunable:
    require("sklearn")
    if settings.architecture == DEFAULT_ARCHITECTURE:
        from aphasia_dist.workflows.tunables.severity_regression import Regression

        return Regression(settings, problems)
    from aphasia_dist.workflows.tunables.severity_cnn import Cnn

    return Cnn(settings, problems)


class Severity(Tunable):
    settings: TrainSeveritySettings

    def __init__(self, settings: TrainSeveritySettings, problems: list[Problem]) -> None:
        inputs = checked_inputs(settings)
        data = read_severity_set(settings, problems)
        refuse_to_overwrite(settings.out, [SPLITS], inputs)
        check_replaceable(settings.out / "model")
        self.input_digests = {path: file_digest(path) for path in inputs}

        test = data.people_in("test") or every_nth(data.aq_by_person, TEST_EVERY, settings.seed)
        self.known, self.tested = data.without(test), data.without(data.aq_by_person.keys() - test)
        self.test_digest = self.tested.digest
        if not self.known.recordings.height:
            raise UserError("every usable person's split is test: a sweep needs others to train on")
        try:
            check_enough(self.known.recordings, settings, problems)
        except UserError as error:
            raise UserError(f"with {len(test)} test people set aside, {error}") from None
        self.validation = self._validation_people(settings)

        # The command is to skip whom the selection left out, whatever their split was before.
        splits = {name: "train" if kept else "test" for name, kept in data.is_selected.items()}
        splits |= dict.fromkeys(self.validation, "validation") | dict.fromkeys(test, "test")
        aqs, schema = data.aq_by_person, {"person": pl.String, "split": pl.String, "aq": pl.Float64}
        rows = [(name, split, aqs.get(name)) for name, split in sorted(splits.items())]
        self.people = pl.DataFrame(rows, schema, orient="row")
        kept = ("train", "validation") if self.validation else ("train",)
        self.settings = replace(settings, splits=settings.out / SPLITS, split=kept)

    def test(self, values: Values, folder: Path, problems: list[Problem]) -> list[Tally]:
        recordings, cutoff = self.tested.recordings, self.settings.cutoff
        rows = recordings.select("person", "aq", self._predicted(values, folder)).rows()
        return [
            *(Tally("mean_absolute_error", who, abs(guess - aq), 1) for who, aq, guess in rows),
            *(
                Tally("wrong_class", who, float((guess >= cutoff) != (aq >= cutoff)), 1)
                for who, aq, guess in rows
            ),
        ]

    @abstractmethod
    def _predicted(self, values: Values, folder: Path) -> pl.Series:
        """The AQ of each test recording, by the model that the command would save."""

    def _validation_people(self, settings: TrainSeveritySettings) -> list[str]:
        """The regression is cross-validated, and needs none."""
        if settings.architecture == DEFAULT_ARCHITECTURE:
            return []
        aqs, given = self.known.aq_by_person, self.known.people_in("validation")
        chosen = given or every_nth(aqs, VALIDATION_EVERY, settings.seed)
        return list(final_fold(aqs, settings.seed, chosen).validation)
