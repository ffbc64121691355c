"""The Lightning module: the loss, the optimiser and the running average of the weights."""

from collections import defaultdict
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from shem.corpus.batches import Batch
from shem.nn.presets import AnyNetwork, losses
from shem.training.settings import Settings

VALIDATION_LOSS = "validation/loss"
LOG_EVERY = 20
_KL_TERMS = ("base_kl", "abstract_kl")
_DECAY_STEPS = 2000
_AVERAGE_EVERY = 4
# The average reaches back over about this share of the steps so far.
_AVERAGED_SHARE = 0.08


class ShemModule(LightningModule):
    """Trains `network`. What is validated and saved is `average`, a running mean of its weights.

    Averaging gives most of the gain of a decayed learning rate, whenever the run is stopped.
    """

    def __init__(self, network: AnyNetwork, settings: Settings) -> None:
        super().__init__()
        self.network = network.train()
        self.average = deepcopy(network).eval().requires_grad_(False)
        self.settings = settings
        self._weights = settings.weights.under(settings.objective)
        self.chains_seen = 0

    def _loss(self, network: AnyNetwork, batch: Batch, stage: str, step: int, kl_share: float) -> Tensor:
        # Noise that depends only on the seed and the step makes a resumed run equal an unbroken one.
        own, dropout = np.random.SeedSequence([self.settings.seed, step, stage == "train"]).generate_state(2)
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.manual_seed(int(dropout))
            terms = losses(network, batch, torch.Generator(self.device).manual_seed(int(own)))
        weights = {name: w * (kl_share if name in _KL_TERMS else 1) for name, w in self._weights}
        loss = torch.stack([weights[name] * term for name, term in terms.items()]).sum()
        if stage != "train" or (self.global_step + 1) % LOG_EVERY == 0:
            logged = {f"{stage}/{name}": value for name, value in {"loss": loss, **terms}.items()}
            self.log_dict(logged, batch_size=len(batch.mask))
        return loss

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        self.chains_seen += len(batch.mask)
        kl_share = min(1.0, (self.global_step + 1) / self.settings.warmup_steps)
        number = self.global_step * self.settings.accumulate + batch_idx % self.settings.accumulate
        return self._loss(self.network, batch, "train", number, kl_share)

    def ends_step(self, batch_idx: int) -> bool:
        """False while gradients are still being accumulated."""
        return (batch_idx + 1) % self.settings.accumulate == 0

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._loss(self.average, batch, "validation", batch_idx, kl_share=1.0)

    @torch.no_grad()
    def on_train_batch_end(self, outputs: Any, batch: Batch, batch_idx: int) -> None:
        if not self.ends_step(batch_idx):
            return
        step = self.global_step
        share = _AVERAGE_EVERY / (_AVERAGED_SHARE * step)
        if share >= 1 or step % _AVERAGE_EVERY == 0:
            for mean, latest in zip(self.average.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(latest, min(1.0, share))

    def configure_optimizers(self) -> Any:
        settings = self.settings
        alike = defaultdict(list)
        for name, weights in self.network.named_parameters():
            rate = settings.backbone_learning_rate if name.startswith("backbone.") else settings.learning_rate
            alike[rate, settings.weight_decay * (weights.ndim > 1)].append(weights)
        groups = [{"params": own, "lr": rate, "weight_decay": decay} for (rate, decay), own in alike.items()]
        optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / settings.warmup_steps, (1 + step / _DECAY_STEPS) ** -0.5)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["chains_seen"] = self.chains_seen

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.chains_seen = checkpoint["chains_seen"]
