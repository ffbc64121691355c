"""What happens around the steps: keeping the best model, stopping, and showing progress."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from shem.errors import ShemError
from shem.files import staged
from shem.training.module import VALIDATION_LOSS, ShemModule

log = logging.getLogger(__name__)


class KeepBest(Callback):
    """After each validation: save the model if it is the best yet, checkpoint, and stop if it is stale."""

    def __init__(self, save_model: Callable[[], None], checkpoint: Path, patience_steps: int) -> None:
        self._save_model, self._checkpoint, self._patience_steps = save_model, checkpoint, patience_steps
        self.best_loss, self.best_step, self.validated_step = math.inf, 0, 0

    @property
    def is_stale(self) -> bool:
        return self.validated_step - self.best_step >= self._patience_steps

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop |= self.is_stale

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        loss = float(trainer.callback_metrics[VALIDATION_LOSS])
        if not math.isfinite(loss):
            raise ShemError(
                f"The loss is not finite at step {trainer.global_step}. Any model saved before is intact. "
                "Train into a new folder with a lower learning_rate."
            )
        self.validated_step = trainer.global_step
        if loss < self.best_loss:
            self.best_loss, self.best_step = loss, trainer.global_step
            self._save_model()
        trainer.should_stop |= self.is_stale
        with staged(self._checkpoint) as draft:
            trainer.save_checkpoint(draft, weights_only=False)

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        if isinstance(exception, KeyboardInterrupt | SystemExit):
            log.warning("Interrupted. The same command resumes from step %d.", self.validated_step)

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("best_loss", "best_step", "validated_step")}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class Limits(Callback):
    """Ends the run after a last validation, at a deadline or a step."""

    def __init__(self, deadline: float, last_step: float) -> None:
        self.deadline, self.last_step = deadline, last_step
        self._validation_started = self._longest_validation = 0.0

    def on_validation_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._validation_started = time.monotonic()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._longest_validation = max(self._longest_validation, time.monotonic() - self._validation_started)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop |= trainer.global_step >= self.last_step

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        out_of_time = time.monotonic() + 1.5 * self._longest_validation >= self.deadline
        if pl_module.ends_step(batch_idx):
            trainer.should_stop |= out_of_time or trainer.global_step >= self.last_step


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
        self._bar.start()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        by_time = (time.monotonic() - self._started) / max(self._limits.deadline - self._started, 1e-9)
        done = max(by_time, trainer.global_step / self._limits.last_step)
        self._bar.update(self._task, description=self._status(), completed=done, total=1 if done else None)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        loss = trainer.callback_metrics[VALIDATION_LOSS]
        self._bar.console.print(f"{self._status()}, validation loss {loss:.3f}", highlight=False)

    def teardown(self, *_: Any, **__: Any) -> None:
        self._bar.stop()

    on_exception = teardown
