"""The Lightning module: the loss, the optimiser and the running average of the weights."""

from collections import defaultdict
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from shem.corpus.batches import Batch
from shem.errors import ShemError
from shem.nn.presets import AnyNetwork
from shem.training.data import Numbered
from shem.training.graphs import GraphedLosses
from shem.training.labeller import Labeller
from shem.training.processes import gathered, summed
from shem.training.settings import Settings

LOG_EVERY = 20
_KL_TERMS = ("base_kl", "abstract_kl")
_DECAY_STEPS = 2000
_AVERAGE_EVERY = 4
# The average reaches back over about this share of the steps so far.
_AVERAGED_SHARE = 0.08


class ShemModule(LightningModule):
    """Trains `network`. What is validated is `average`, a running mean of its weights, and `best` is a copy.

    Averaging gives most of the gain of a decayed learning rate, whenever the run is stopped.
    """

    def __init__(self, network: AnyNetwork, settings: Settings, labeller: Labeller | None = None) -> None:
        super().__init__()
        self.network = network.train().requires_grad_()
        self.average = deepcopy(network).eval().requires_grad_(False)
        self.best = deepcopy(self.average)
        self.settings, self.labeller = settings, labeller
        self._weights = settings.weights.under(settings.objective)
        self.chains_seen, self.validation_loss = 0, float("inf")
        self._validated: list[tuple[int, dict[str, Tensor]]] = []
        self._graphed: GraphedLosses | None = None

    def on_train_start(self) -> None:
        # A backbone reads text, which only the host can prepare.
        if self.device.type == "cuda" and self.network.backbone is None:
            self._graphed = GraphedLosses(self.network, self._weighted, self.device)

    def on_train_end(self) -> None:
        self._graphed = None

    def _losses(self, network: AnyNetwork, batch: Batch, number: int, kl_share: float) -> dict[str, Tensor]:
        batch = batch if self.labeller is None else self.labeller(batch)
        # Noise that depends only on the seed and the batch makes a resumed run equal an unbroken one.
        seeds = np.random.SeedSequence([self.settings.seed, number, network.training])
        own, dropout = seeds.generate_state(2).tolist()
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            if network.training and self._graphed is not None:
                return self._graphed(batch, own, kl_share)
            torch.manual_seed(dropout)
            return self._weighted(network, batch, torch.Generator(self.device).manual_seed(own), kl_share)

    def _weighted(
        self, network: AnyNetwork, batch: Batch, noise: torch.Generator, kl_share: Tensor | float
    ) -> dict[str, Tensor]:
        terms = network.losses(batch, noise, self._weights.keys())
        weighted = [
            terms[name] * weight * (kl_share if name in _KL_TERMS else 1)
            for name, weight in self._weights.items()
            if name in terms
        ]
        if not weighted:
            raise ShemError(f"Every loss of the preset {self.settings.preset} has a weight of zero.")
        return {"loss": torch.stack(weighted).sum()} | terms

    def _log(self, stage: str, values: dict[str, Any]) -> None:
        if self.logger is not None:
            self.logger.log_metrics(
                {f"{stage}/{name}": value for name, value in values.items()}, self.global_step
            )

    def training_step(self, numbered: Numbered, batch_idx: int) -> Tensor:
        number, batch = numbered
        self.chains_seen += int(summed(len(batch.mask))[0])
        kl_share = min(1.0, (self.global_step + 1) / self.settings.warmup_steps)
        terms = self._losses(self.network, batch, number, kl_share)
        if (self.global_step + 1) % LOG_EVERY == 0 and self.ends_step(batch_idx):
            self._log("train", {name: value.detach() for name, value in terms.items()})
        return terms["loss"]

    def ends_step(self, batch_idx: int) -> bool:
        """False while gradients are still being accumulated."""
        return (batch_idx + 1) % self.settings.accumulate == 0

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.settings.clip is not None:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.settings.clip, foreach=True)

    @torch.no_grad()
    def on_train_batch_end(self, outputs: Any, batch: Numbered, batch_idx: int) -> None:
        if not self.ends_step(batch_idx):
            return
        step = self.global_step
        share = _AVERAGE_EVERY / (_AVERAGED_SHARE * step)
        if share >= 1 or step % _AVERAGE_EVERY == 0:
            torch._foreach_lerp_([*self.average.parameters()], [*self.network.parameters()], min(1.0, share))

    def validation_step(self, numbered: Numbered, batch_idx: int) -> None:
        number, batch = numbered
        self._validated.append((len(batch.mask), self._losses(self.average, batch, number, kl_share=1.0)))

    def on_validation_epoch_end(self) -> None:
        """Means over the chains of every process, however unevenly they were shared."""
        own = [
            (chains, {name: float(value) for name, value in terms.items()})
            for chains, terms in self._validated
        ]
        batches, self._validated = [batch for share in gathered(own) for batch in share], []
        total = sum(chains for chains, _ in batches)
        means: dict[str, float] = defaultdict(float)
        for chains, terms in batches:
            for name, value in terms.items():
                means[name] += value * chains / total
        self.validation_loss = means["loss"]
        self._log("validation", means)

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
