"""What happens around the steps: keeping the best model, stopping, and showing progress."""

import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pytorch_lightning import Callback, LightningModule, Trainer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from shem.errors import ShemError
from shem.nn.presets import AnyNetwork
from shem.training.module import ShemModule
from shem.training.processes import summed

log = logging.getLogger(__name__)
_INTERRUPTIONS = signal.SIGINT, signal.SIGTERM


class Diverged(ShemError):
    """The loss is not finite."""


class Validated(NamedTuple):
    loss: float = math.inf
    steps: int = 0
    chains_seen: int = 0


class KeepBest(Callback):
    """After each validation: checkpoint, save the best model, and stop if that is stale.

    A run that is stopped between two scheduled validations gets one more. That one may give the saved model,
    but never counts as `_best`, so where a run was stopped has no bearing on how it ends.
    """

    def __init__(
        self,
        module: ShemModule,
        save_model: Callable[[AnyNetwork, dict[str, int]], None],
        checkpoint: Path,
        interval: int,
    ) -> None:
        self._module, self._save_model, self._checkpoint, self._interval = (
            module,
            save_model,
            checkpoint,
            interval,
        )
        self._best = self._latest = Validated()

    @property
    def saved(self) -> Validated:
        return min(self._best, self._latest)

    @property
    def is_stale(self) -> bool:
        return self._latest.steps - self._best.steps >= self._module.settings.patience * self._interval

    def _save(self, trainer: Trainer) -> None:
        if trainer.is_global_zero:
            network = self._module.best if self.saved == self._best else self._module.average
            self._save_model(network, {"steps": self.saved.steps, "chains_seen": self.saved.chains_seen})
        trainer.should_stop |= self.is_stale

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # The last run may have been killed between its checkpoint and its model.
        if self._latest.steps:
            if trainer.is_global_zero:
                log.info("Resuming from step %d.", self._latest.steps)
            self._save(trainer)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        module = self._module
        if not math.isfinite(module.validation_loss):
            raise Diverged(
                f"The loss is not finite at step {trainer.global_step}. Any model saved before is intact. "
                "Train into a new folder with a lower learning_rate."
            )
        self._latest = Validated(module.validation_loss, trainer.global_step, module.chains_seen)
        if self._latest < self._best and trainer.global_step % self._interval == 0:
            self._best = self._latest
            module.best.load_state_dict(module.average.state_dict())
        trainer.save_checkpoint(self._checkpoint, weights_only=False)
        self._save(trainer)

    def state_dict(self) -> dict[str, Any]:
        return {"best": tuple(self._best), "latest": tuple(self._latest)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._best, self._latest = Validated(*state_dict["best"]), Validated(*state_dict["latest"])


class Limits(Callback):
    """Ends the run after a last validation: at a deadline, at a step, or on Ctrl-C or SIGTERM."""

    def __init__(self, deadline: float, last_step: float) -> None:
        self.deadline, self.last_step = deadline, last_step
        self._validation_started = self._longest_validation = 0.0
        self._signal, self._handled = 0, list[signal.Signals]()
        self._alone = self._is_first = True

    def _note(self, number: int, frame: object) -> None:
        """A second Ctrl-C does not wait. Launchers repeat signals, so under one it does."""
        if number == self._signal == signal.SIGINT and self._alone:
            raise KeyboardInterrupt
        self._signal = number

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Around the run, which is no success if it was interrupted."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        handlers = {number: signal.getsignal(number) for number in _INTERRUPTIONS if in_main_thread}
        self._handled = [number for number, handler in handlers.items() if handler != signal.SIG_IGN]
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if self._signal:
            if self._is_first:
                log.warning("Interrupted. The model is saved, and the same command resumes.")
            if self._signal == signal.SIGINT:
                raise KeyboardInterrupt
            sys.exit(128 + self._signal)

    def on_validation_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._validation_started = time.monotonic()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._longest_validation = max(self._longest_validation, time.monotonic() - self._validation_started)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._alone, self._is_first = trainer.world_size == 1, trainer.is_global_zero
        # Only now, or Lightning would add its own handler, which ends the run without saving.
        for number in self._handled:
            signal.signal(number, self._note)
        trainer.should_stop |= trainer.global_step >= self.last_step

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if pl_module.ends_step(batch_idx):
            out_of_time = time.monotonic() + 1.5 * self._longest_validation >= self.deadline
            late, *signals = summed(out_of_time, *(self._signal == number for number in _INTERRUPTIONS))
            if any(signals):
                self._signal = self._signal or _INTERRUPTIONS[not signals[0]]
            trainer.should_stop |= bool(late or any(signals)) or trainer.global_step >= self.last_step


class Pace(Callback):
    """Measures the speed, loading and validation included, and shows it on standard error."""

    def __init__(self, module: ShemModule, limits: Limits, chains_per_epoch: int, visible: bool) -> None:
        self._module, self._limits, self._chains_per_epoch = module, limits, chains_per_epoch
        columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
        self._bar = Progress(*columns, console=Console(stderr=True, quiet=not visible), transient=True)
        self._task = self._bar.add_task("Training", total=None)
        self._started, self._chains_before = time.monotonic(), 0

    @property
    def chains_per_second(self) -> float:
        return (self._module.chains_seen - self._chains_before) / (time.monotonic() - self._started)

    def _status(self) -> str:
        epochs = self._module.chains_seen / self._chains_per_epoch
        return (
            f"step {self._module.global_step:,}, epoch {epochs:.2f}, {self.chains_per_second:,.0f} chains/s"
        )

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._started, self._chains_before = time.monotonic(), self._module.chains_seen
        self._bar.console.quiet |= not trainer.is_global_zero
        self._bar.start()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        by_time = (time.monotonic() - self._started) / max(self._limits.deadline - self._started, 1e-9)
        done = max(by_time, trainer.global_step / self._limits.last_step)
        self._bar.update(self._task, description=self._status(), completed=done, total=1 if done else None)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        loss = self._module.validation_loss
        self._bar.console.print(f"{self._status()}, validation loss {loss:.3f}", highlight=False)

    def teardown(self, *_: Any, **__: Any) -> None:
        self._bar.stop()

    on_exception = teardown
