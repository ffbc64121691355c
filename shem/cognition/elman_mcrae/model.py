"""A recurrent network that completes the current activity, and predicts the next.

An activity e has a unit for each pair of a role and its filler. For `ticks` ticks, from v = e:

    h ← σ(W·v + U·h + Y·y)
    v ← e + (1 − e) ⊙ σ(B·h)        the current activity, completed
    y ← σ(O·h)                      the next one

No code was published, so these equations are a reconstruction from the paper's description.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from shem.cognition.base import EventModel, Reading, Scale
from shem.cognition.sequences import Padded, masked_mean
from shem.errors import ShemError

_HIDDEN_ROLES = 0.3


class Network(nn.Module):
    """`roles` has the number of units of each role."""

    def __init__(self, roles: Sequence[int], hidden: int, ticks: int) -> None:
        super().__init__()
        self._roles, self._ticks, width = torch.tensor(roles), ticks, sum(roles)
        self.inward, self.recurrent = nn.Linear(2 * width, hidden), nn.Linear(hidden, hidden, bias=False)
        self.outward = nn.Linear(hidden, 2 * width)
        # Each role has one filler at most, so most units start nearly off.
        self.outward.bias.data = -self._roles.repeat_interleave(self._roles).log().repeat(2)

    def forward(self, activities: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[B, T, ...] each: the logits of the current activity and of the next, and h."""
        hidden, expected = (
            torch.zeros(len(activities), self.recurrent.in_features),
            torch.zeros_like(activities[:, 0]),
        )
        history, hiddens = [], []
        for given in activities.unbind(1):
            current = given
            for _ in range(self._ticks):
                hidden = (self.inward(torch.cat([current, expected], 1)) + self.recurrent(hidden)).sigmoid()
                inferred, expected = (logits := self.outward(hidden)).sigmoid().chunk(2, 1)
                current = given + (1 - given) * inferred
            history.append(logits)
            hiddens.append(hidden)
        completed, following = torch.stack(history, 1).chunk(2, -1)
        return completed, following, torch.stack(hiddens, 1)

    def loss(self, activities: Tensor, mask: Tensor) -> Tensor:
        shown = (torch.rand(*mask.shape, len(self._roles)) >= _HIDDEN_ROLES).repeat_interleave(
            self._roles, -1
        )
        completed, following, _ = self(activities * shown)
        pairs = (completed, activities, mask), (following[:, :-1], activities[:, 1:], mask[:, 1:])
        losses = [
            masked_mean(functional.binary_cross_entropy_with_logits(logits, truth, reduction="none"), own)
            for logits, truth, own in pairs
        ]
        return (losses[0] + losses[1]) * activities.shape[-1]


class ElmanMcRae(EventModel):
    """Each sequence is one event. `roles` has each role's number of columns; else each column is a role.

    Columns with values beyond 0 and 1 are brought into that range. Its states are its hidden units.
    """

    name: ClassVar[str] = "elman-mcrae"

    roles: tuple[int, ...] = ()
    hidden: int = Field(100, ge=1, le=4096)
    ticks: int = Field(4, ge=1, le=100)
    learning_rate: float = Field(1e-2, gt=0, le=1)

    def scale_of(self, sequences: Sequence[Tensor]) -> Scale:
        low, high = torch.cat(list(sequences)).aminmax(dim=0)
        within = (low >= 0) & (high <= 1)
        return Scale(low.masked_fill(within, 0), (high - low).masked_fill(within, 1))

    def build(self, width: int) -> Network:
        if self.roles and (sum(self.roles) != width or min(self.roles) < 1):
            raise ShemError(f"roles must be sizes that add up to the {width} columns, but are {self.roles}.")
        return Network(self.roles or [1] * width, self.hidden, self.ticks)

    def read(self, batch: Padded) -> Reading:
        _, following, hiddens = self.network(batch.steps)
        return Reading(following.sigmoid(), hiddens)

    @torch.no_grad()
    def complete(self, sequence: Any) -> np.ndarray:
        """Each activity, from 0 to 1, with what the model infers of the roles that are all zero."""
        given = self.scaled_one(sequence)
        if self.scale.centre.any() or (self.scale.spread != 1).any():
            raise ShemError("complete needs a model of activations from 0 to 1, where 0 means unmentioned.")
        inferred, roles = self.network(given[None])[0][0].sigmoid(), self.roles or 1
        pairs = zip(given.split(roles, 1), inferred.split(roles, 1), strict=True)
        return torch.cat([own.where(own.any(1, keepdim=True), guess) for own, guess in pairs], 1).numpy()
