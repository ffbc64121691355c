"""A `Stage` as a Lightning module."""

from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from rich.console import Console
from rich.progress import Progress
from torch import Tensor

from shem.cognition.training import Stage
from shem.errors import ShemError
from shem.training.quiet import quiet_lightning

_LAST_SHARE_OF_RATE = 0.1


class _StageModule(LightningModule):
    def __init__(self, stage: Stage, bar: Progress) -> None:
        super().__init__()
        self.module, self._stage, self._bar = stage.module.train(), stage, bar
        self._task = bar.add_task(stage.name, total=stage.steps)

    def training_step(self, batch: tuple[Any, ...], batch_idx: int) -> Tensor:
        if not (loss := self._stage.loss(*batch)).isfinite():
            raise ShemError(f"The loss is not finite at step {batch_idx}. Try a lower learning_rate.")
        self._bar.advance(self._task)
        return loss

    def configure_optimizers(self) -> Any:
        steps, rate = self._stage.steps, self._stage.learning_rate
        optimizer = torch.optim.Adam(self.parameters(), rate, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps, rate * _LAST_SHARE_OF_RATE)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters(), self._stage.clip, foreach=True)


def fit(stage: Stage, progress: bool) -> None:
    console = Console(stderr=True)
    console.quiet = not (progress and console.is_terminal)
    bar = Progress(console=console, transient=True, disable=console.quiet)
    with quiet_lightning(), bar, torch.enable_grad():
        trainer = Trainer(accelerator=stage.accelerator, devices=1, max_steps=stage.steps, barebones=True)
        trainer.fit(_StageModule(stage, bar), iter(stage.batches))
    stage.module.eval()
