"""Sweeps: Optuna chooses the trials, ASHA stops those that lag, and Ray Tune runs them."""
