"""Looking where it most lowers uncertainty about the hand.

    focus = argmin γ·V(forward) + (1 − γ)·V(skip)

Whatever is out of focus is seen with noise, and each V is the mean variance of the hand's position.
"""

from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional

from shem.cognition.gatel0rd.model import GateL0RD
from shem.cognition.gatel0rd.task import CONTROLS, ENTITIES, OBSERVED

_BLUR, _REDRAWS = 0.05, 5
_COLUMNS = torch.stack(
    [
        torch.zeros(OBSERVED + CONTROLS).index_fill(0, torch.arange(OBSERVED)[own], 1)
        for own in ENTITIES.values()
    ]
)


class Attentive(GateL0RD):
    cues: ClassVar[int] = len(ENTITIES)

    def _through(self, focus: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
        blur = (_COLUMNS.sum(0) - _COLUMNS[focus]) * _BLUR / self.scale.spread
        return torch.cat([steps + (blur * noise).float(), functional.one_hot(focus, self.cues)], -1)

    def perceived(self, steps: Tensor) -> Tensor:
        size, length, _ = steps.shape
        redrawn = (torch.arange(length)[:, None] >= torch.randint(length, (size, 1, _REDRAWS))).sum(-1)
        focus = torch.randint(self.cues, (size, _REDRAWS + 1)).gather(1, redrawn)
        return self._through(focus, steps, torch.randn_like(steps))

    @torch.no_grad()
    def foci(self, sequences: Tensor, forward_share: float) -> Tensor:
        """[B, T], when it watches these. It is shown the first action, and infers the others."""
        network, steps, hand = self.network, self.scale(sequences), ENTITIES["hand"]
        rows, options = (
            torch.arange(len(steps)),
            torch.arange(self.cues).repeat_interleave(len(steps))[:, None],
        )
        latent, chosen = None, []
        for step in steps.split(1, 1):
            seen = self._through(
                options, step.repeat(self.cues, 1, 1), torch.randn_like(step).repeat(self.cues, 1, 1)
            )
            if latent is not None:
                seen[..., OBSERVED : network.acted] = network.next_action(
                    seen[..., :OBSERVED], latent[:, None]
                ).mean
            gated = network(seen, latent)
            variance = network.ending(seen, gated.latents).variance.lerp(
                network.next_observation(seen, gated).variance, forward_share
            )
            doubt = (variance[:, 0, hand] * self.scale.spread[hand].square()).mean(-1)
            chosen.append(doubt.view(self.cues, -1).argmin(0))
            latent = gated.latents[chosen[-1] * len(steps) + rows, 0].repeat(self.cues, 1)
        return torch.stack(chosen, 1)
