"""A situation is seen twice. Its features are revealed in a random order, and asked about in a fixed one."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

VALUES = 4
DONT_KNOW = VALUES
_BLANKED_SHARE = 0.3


class Part(NamedTuple):
    """`inputs` [B, T, 2F + 5], the right `answers` [B, T], and whether each was `shown` by then.

    While the queries lag, an answer is -1.
    """

    inputs: Tensor
    answers: Tensor
    shown: Tensor
    penalty: Tensor

    def rewards(self, actions: Tensor) -> Tensor:
        return torch.where(actions == self.answers, 1, -self.penalty * (actions != DONT_KNOW))


def input_width(features: int) -> int:
    return 2 * features + VALUES + 1


def situations(count: int, features: int) -> Tensor:
    return torch.randint(VALUES, (count, features))


def part(situation: Tensor, penalty: Tensor, lag: int = 0, blanks: bool = False) -> Part:
    """For situations [B, F] and penalties [B, 1]."""
    count, features = situation.shape
    order, places = torch.rand(count, features).argsort(1), torch.arange(features)
    values = functional.one_hot(situation.gather(1, order), VALUES)
    if blanks:
        blanked = (_BLANKED_SHARE * features * torch.rand(count, 1)).round()
        values = values * (torch.rand(count, features).argsort(1) >= blanked)[..., None]
    observed = functional.pad(torch.cat([functional.one_hot(order, features), values], -1), (0, 0, 0, lag))
    queried = functional.pad(torch.eye(features), (0, 0, lag, 0)).expand(count, -1, -1)
    inputs = torch.cat([observed, queried, penalty[:, None].expand(-1, features + lag, 1)], -1)
    shown = functional.pad(order.argsort(1) <= places + lag, (lag, 0))
    return Part(inputs, functional.pad(situation, (lag, 0), value=-1), shown, penalty)
