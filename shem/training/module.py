"""The Lightning module: the loss, the optimiser and the running average of the weights."""

from copy import deepcopy
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from shem.corpus.batches import Batch
from shem.nn.losses import losses
from shem.nn.network import Network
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

    def __init__(self, network: Network, settings: Settings) -> None:
        super().__init__()
        self.network = network
        self.average = deepcopy(network).requires_grad_(False)
        self.settings = settings
        self.chains_seen = 0

    def _loss(self, network: Network, batch: Batch, stage: str, step: int, kl_share: float) -> Tensor:
        # Noise that depends only on the seed and the step makes a resumed run equal an unbroken one.
        seed = np.random.SeedSequence([self.settings.seed, step, stage == "train"]).generate_state(1)
        terms = losses(network, batch, torch.Generator(self.device).manual_seed(int(seed[0])))
        weights = {name: w * (kl_share if name in _KL_TERMS else 1) for name, w in self.settings.weights}
        loss = torch.stack([weights[name] * term for name, term in terms.items()]).sum()
        if stage != "train" or (step + 1) % LOG_EVERY == 0:
            logged = {f"{stage}/{name}": value for name, value in {"loss": loss, **terms}.items()}
            self.log_dict(logged, batch_size=len(batch.mask))
        return loss

    def training_step(self, batch: Batch) -> Tensor:
        self.chains_seen += len(batch.mask)
        kl_share = min(1.0, (self.global_step + 1) / self.settings.warmup_steps)
        return self._loss(self.network, batch, "train", self.global_step, kl_share)

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._loss(self.average, batch, "validation", batch_idx, kl_share=1.0)

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        step = self.global_step
        share = _AVERAGE_EVERY / (_AVERAGED_SHARE * step)
        if share >= 1 or step % _AVERAGE_EVERY == 0:
            for mean, latest in zip(self.average.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(latest, min(1.0, share))

    def configure_optimizers(self) -> Any:
        settings, weights = self.settings, list(self.network.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [w for w in weights if w.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [w for w in weights if w.ndim <= 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, settings.learning_rate, betas=(0.9, 0.98), fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / settings.warmup_steps, (1 + step / _DECAY_STEPS) ** -0.5)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["chains_seen"] = self.chains_seen

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.chains_seen = checkpoint["chains_seen"]
