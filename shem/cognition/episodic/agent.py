"""The episodic model as a player of the task: supervised first, and then an actor and critic."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from shem.cognition.episodic import task
from shem.cognition.episodic.model import Network, Passage, State, stored
from shem.cognition.training import Stage

CONDITIONS = ("recent memory", "distant memory", "no memory")
RECENT, DISTANT, NONE = range(3)
_SHARES = torch.tensor([0.25, 0.25, 0.5])
_CAPACITY, _FIRST_PENALTY, _PENALTIES, _ENTROPY_WEIGHT = 2, 2.0, 5, 0.1


class Trial(NamedTuple):
    first: task.Part
    second: task.Part
    condition: Tensor


def trial(features: int, condition: Tensor, penalty: Tensor, training: bool = False) -> Trial:
    """With a condition [B] and a penalty for the second part [B, 1]."""
    situation = task.situations(len(condition), features)
    lag = int(torch.randint(features // 4 + 1, ())) if training else 0
    first = task.part(situation, torch.full_like(penalty, _FIRST_PENALTY), lag, blanks=training)
    return Trial(first, task.part(situation, penalty, lag), condition)


def policy(outputs: Tensor) -> Tensor:
    """Log-probabilities of the actions. The last output is the critic's."""
    return outputs[..., :-1].log_softmax(-1)


class Agent:
    """Plays in several streams at once. Each has its own store, which lasts from trial to trial."""

    def __init__(self, features: int, hidden: int, decision: int) -> None:
        self.features, self.network = (
            features,
            Network(task.input_width(features), task.VALUES + 2, hidden, decision),
        )
        self.memories = torch.zeros(0)

    def forget(self, streams: int, capacity: int = _CAPACITY) -> None:
        self.memories = torch.zeros(streams, capacity, self.network.lstm.hidden_size)

    def _blank_mind(self, streams: int) -> State:
        hidden, cell = 0.1 * torch.randn(2, streams, self.network.lstm.hidden_size)
        return hidden, cell

    def play(self, trial: Trial, snapshots: int = 1) -> tuple[Tensor, Passage]:
        """The first part's outputs, and the second part. It stores `snapshots` memories of the first."""
        state, outputs = self._blank_mind(len(trial.condition)), []
        for stretch in trial.first.inputs.tensor_split(snapshots, 1):
            output, _, state = self.network(stretch, state)
            outputs.append(output)
            self.memories = stored(self.memories, state[1]).where(
                (trial.condition != NONE)[:, None, None], self.memories
            )
        kept, blank = (trial.condition == RECENT)[:, None], self._blank_mind(len(trial.condition))
        state = state[0].where(kept, blank[0]), state[1].where(kept, blank[1])
        return torch.cat(outputs, 1), self.network(trial.second.inputs, state, self.memories)

    def _supervised_loss(self, first: task.Part, second: task.Part, _: Tensor) -> Tensor:
        inputs, answers = (
            torch.cat([first.inputs, second.inputs], 1),
            torch.cat([first.answers, second.answers], 1),
        )
        chosen = policy(self.network(inputs, self._blank_mind(len(inputs))).outputs).exp()[..., : task.VALUES]
        return functional.mse_loss(chosen, (answers[..., None] == torch.arange(task.VALUES)).float())

    def _reinforced_loss(self, first: task.Part, second: task.Part, condition: Tensor) -> Tensor:
        early, late = self.play(Trial(first, second, condition))
        outputs = torch.cat([early, late.outputs], 1)
        logs, values = policy(outputs), outputs[..., -1]
        actions = logs.exp().flatten(0, 1).multinomial(1).view_as(values)
        rewards = torch.cat(
            [own.rewards(taken) for own, taken in zip((first, second), actions.chunk(2, 1), strict=True)], 1
        )
        returns = (rewards - rewards.mean(1, keepdim=True)) / (rewards.std(1, keepdim=True) + 1e-7)
        actor = -logs.gather(-1, actions[..., None])[..., 0] * (returns - values.detach())
        critic = functional.smooth_l1_loss(values, returns, reduction="none")
        return (actor + critic + _ENTROPY_WEIGHT * (logs.exp() * logs).sum(-1)).sum(1).mean()

    def stages(self, streams: int, supervised: int, reinforced: int, rate: float) -> list[Stage]:
        def trials() -> Iterator[Trial]:
            while True:
                penalty = torch.randint(_PENALTIES, (streams, 1)).float()
                yield trial(self.features, _SHARES.multinomial(streams, True), penalty, training=True)

        self.forget(streams)
        return [
            Stage("supervised", self.network, self._supervised_loss, trials(), supervised, rate),
            Stage("actor and critic", self.network, self._reinforced_loss, trials(), reinforced, rate / 2),
        ]
