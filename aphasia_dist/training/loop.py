"""The one training loop. Every worker runs it, in step with the others."""

import copy
import math
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch

from aphasia_dist.allocator import keep_freed_memory
from aphasia_dist.problems import UserError
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.training.checkpoint import (
    Checkpoint,
    read_checkpoint,
    write_checkpoint,
    write_tensors,
)
from aphasia_dist.training.engine import Engine, Team, trainable_parameters
from aphasia_dist.training.failures import explaining_memory, non_finite_loss
from aphasia_dist.training.notice import Notice
from aphasia_dist.training.order import epoch_batches, in_batches, seed_generators, share
from aphasia_dist.training.run import Curves, Run, RunFiles
from aphasia_dist.training.task import Indices

#: Is told the epochs done, with their fraction, and the mean loss of the current one.
Report = Callable[[float, float], None]


def train(run: Run, settings: TrainingSettings, team: Team, report: Report) -> None:
    """Train from the run's checkpoint, if it has one, and leave the result in its folder."""
    for _ in train_by_epoch(run, settings, team, report):
        pass


def train_by_epoch(
    run: Run, settings: TrainingSettings, team: Team, report: Report
) -> Iterator[Curves]:
    """As `train`, but pausing after each epoch but the last. The caller need not go on."""
    keep_freed_memory()
    with explaining_memory(run.task.memory_advice):
        yield from _Training(run, settings, team, report).epochs()


class _Training:
    def __init__(self, run: Run, settings: TrainingSettings, team: Team, report: Report) -> None:
        self.settings, self.team, self.report = settings, team, report
        self.files = RunFiles.of(run, settings)
        self.task = copy.copy(run.task)
        self.task.open(team.device)
        start = read_checkpoint(self.files.checkpoint)
        self.position, self.best_weights = start.position, start.best_weights
        self.engine = self._new_engine(start)
        self.saved_at = time.monotonic()
        self.notice = Notice.of_this_job()

    def epochs(self) -> Iterator[Curves]:
        self._mark(is_saved=False)
        try:
            while not self.position.curves.is_finished(self.settings):
                if self.position.epoch:
                    yield self.position.curves
                self._begin_epoch()
                self._train_epoch()
                self._end_epoch(self._validate())
            self.engine.close()
            if self.team.rank == 0:
                write_tensors(self.files.weights, self.best_weights)
                self.files.finish(self.position.curves)
        finally:
            self._mark(is_saved=True)

    def _new_engine(self, start: Checkpoint) -> Engine:
        seed_generators(self.settings.seed)
        network = self.task.network().to(self.team.device)
        if start.weights:
            network.load_state_dict(start.weights, strict=self.task.keeps_frozen_weights)
        self.task.begin_epoch(network.train(), self.position.epoch)
        return self.team.engine(self.task, network, start, self.team)

    def _begin_epoch(self) -> None:
        self.task.begin_epoch(self.engine.network.train(), self.position.epoch)
        if trainable_parameters(self.engine.network).keys() != self.engine.trainable.keys():
            # DeepSpeed fixes the trainable parameters when it starts, so a thaw is a resumption.
            self._save()
            self.engine.close()
            del self.engine
            self.engine = self._new_engine(read_checkpoint(self.files.checkpoint))

    def _train_epoch(self) -> None:
        task, position = self.task, self.position
        batches = epoch_batches(
            task.training_samples, task.batch_size, self.settings.seed, position.epoch, task.lengths
        )
        while position.step < len(batches):
            self._save_if_due()
            steps = range(position.step, min(position.step + task.stretch_steps, len(batches)))
            for step, loss in zip(steps, self._take_steps(batches, steps), strict=True):
                if not math.isfinite(loss):
                    raise non_finite_loss(task, batches[step], loss, position.epoch, step)
                position.loss_sum += loss * len(batches[step])
            position.step = steps.stop
            fraction = position.step / len(batches)
            mean_loss = position.loss_sum / (fraction * task.training_samples)
            self.report(position.epoch + fraction, mean_loss)

    def _take_steps(self, batches: list[Indices], steps: range) -> list[float]:
        """Each step's mean loss over all workers' samples."""
        epoch, team = self.position.epoch, self.team
        seed_generators(self.settings.seed, epoch + 1, steps.start, team.rank)
        losses, fractions = [], []
        for step in steps:
            progress = (epoch + (step + 0.5) / len(batches)) / self.settings.epochs
            self.engine.scale_learning_rate(self.task.learning_rate_factor(progress))
            indices, count = share(batches[step], team.rank, team.size)
            fractions.append(count / len(batches[step]))
            losses.append(self.engine.step(self.task.batch(indices), fractions[-1]))
        own = torch.stack(losses).cpu().double() * torch.tensor(fractions, dtype=torch.double)
        return torch.stack(team.gather(own)).sum(0).tolist()

    @torch.no_grad()
    def _validate(self) -> float:
        self.engine.begin_validation()
        own = []
        for batch in in_batches(np.arange(self.task.validation_samples), self.task.batch_size):
            indices, count = share(batch, self.team.rank, self.team.size)
            own.append(self.engine.predict(indices)[:count].float().cpu())
        by_batch = zip(*self.team.gather(own), strict=True)
        predictions = torch.cat([part for parts in by_batch for part in parts])
        score = math.nan if predictions.isnan().any() else float(self.task.score(predictions))
        if not math.isfinite(score):
            raise UserError(
                f"the validation score became {score} in epoch {self.position.epoch + 1}: "
                "check the validation data, or lower the learning rate"
            )
        return self.team.gather(score)[0]  # all must agree on when to stop

    def _end_epoch(self, score: float) -> None:
        position = self.position
        position.curves.loss.append(position.loss_sum / self.task.training_samples)
        position.curves.score.append(score)
        position.step, position.loss_sum = 0, 0.0
        if position.curves.best_epoch == position.epoch - 1:
            self.best_weights = self.engine.weights()

    def _save_if_due(self) -> None:
        is_due = time.monotonic() - self.saved_at >= self.settings.checkpoint_seconds
        is_warned = self.notice is not None and self.notice.is_given()
        due, warned = zip(*self.team.gather((is_due, is_warned)), strict=True)
        if due[0] or any(warned):
            self._save()
        if any(warned):
            self._mark(is_saved=True)
            self.notice = None  # the job is about to be ended, and what follows may be lost

    def _mark(self, is_saved: bool) -> None:
        if self.notice and self.team.rank == 0:
            self.notice.mark(self.files.checkpoint, is_saved)

    def _save(self) -> None:
        weights, optimizer = self.engine.weights(), self.engine.optimizer_state()
        if self.team.rank == 0:
            checkpoint = Checkpoint(self.position, weights, self.best_weights, optimizer)
            write_checkpoint(self.files.checkpoint, checkpoint)
        self.team.gather(None)  # the others wait until the file is there
        self.saved_at = time.monotonic()
