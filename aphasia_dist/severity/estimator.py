"""A regression with its calibration: summaries in, estimates out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from aphasia_dist.severity.calibration import Calibration, calibrate
from aphasia_dist.severity.regression import Regression, fit_regression
from aphasia_dist.severity.summary import Summary

CNN_ONLY = {"cnn": 1.0}


@dataclass(frozen=True)
class Estimator:
    regression: Regression
    calibration: Calibration
    cutoff: float

    @classmethod
    def fit(
        cls,
        recordings: pl.DataFrame,
        summaries: Mapping[str, Summary],
        shares: Mapping[str, float],
        cutoff: float,
        sharpness: float | None = None,
        ridge: float | None = None,
    ) -> Estimator:
        """`recordings` has a recording, person and aq in each row; `summaries` is by recording."""
        aqs, people = recordings["aq"].to_numpy(), recordings["person"].to_list()
        inputs = [summaries[name] for name in recordings["recording"]]
        regression, held_out = fit_regression(inputs, aqs, people, shares, sharpness, ridge)
        return cls(regression, calibrate(aqs, held_out, people), cutoff)

    def __call__(self, summaries: Sequence[Summary]) -> pl.DataFrame:
        predicted, _ = self.regression.predict(summaries)
        low, high = self.calibration.interval(predicted)
        probability = self.calibration.probability_at_least(predicted, self.cutoff)
        columns = {"predicted_aq": predicted, "aq_low": low, "aq_high": high}
        return pl.DataFrame(columns | {"probability_high": probability})


def cnn_summary(window_scores: Sequence[float]) -> Summary:
    """What an estimator takes from a CNN: the mean score, as in the paper's fusion by averaging."""
    return {"cnn": np.array([np.mean(window_scores)], np.float32)}
