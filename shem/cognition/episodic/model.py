"""An LSTM that learns when to recall stored copies of its own cell state.

With the cell c, the output gate o and the memories m:

    g = σ(w·[c, d])                d = ReLU(W(o ⊙ tanh c))
    a ← clip(a + 0.6·(g·cos(c, m) − 0.8·(Σa − a)), 0, 1)        ten times, from a = 0
    c ← c + Σ a·m                  h = o ⊙ tanh c, and the outputs come from ReLU(W h)
"""

from typing import ClassVar, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from shem.cognition.base import EventModel, Reading
from shem.cognition.sequences import Padded, masked_mean

State = tuple[Tensor, Tensor]
_CYCLES, _RATE, _COMPETITION = 10, 0.6, 0.8


class Passage(NamedTuple):
    """`outputs` [B, T, O], the activation of each memory [B, T, M], and the last h and c."""

    outputs: Tensor
    recalled: Tensor
    state: State


def compete(evidence: Tensor) -> Tensor:
    """[B, M]: the accumulators after their last cycle."""
    others = 1 - torch.eye(evidence.shape[1])
    carried, drive = 1 - others - _RATE * _COMPETITION * others, _RATE * evidence
    active = drive.clamp(0, 1)
    for _ in range(_CYCLES - 1):
        active = functional.hardtanh(torch.addmm(drive, active, carried), 0, 1)
    return active


def stored(memories: Tensor, cell: Tensor) -> Tensor:
    """The store [B, M, hidden], with this as its newest and without its oldest."""
    return torch.cat([memories[:, 1:], cell.detach()[:, None]], 1)


class Network(nn.Module):
    def __init__(self, width: int, outputs: int, hidden: int, decision: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, hidden, batch_first=True)
        self.decide, self.readout = nn.Linear(hidden, decision), nn.Linear(decision, outputs)
        self.gate = nn.Linear(hidden + decision, 1)
        for weights in self.parameters():
            (nn.init.orthogonal_ if weights.ndim > 1 else nn.init.zeros_)(weights)

    def _recalling(self, steps: Tensor, state: State, memories: Tensor) -> Passage:
        (hidden, cell), hiddens, recalled = state, [], []
        inward, recurrent, *biases = self.lstm.parameters()
        directions = functional.normalize(memories, dim=-1)
        inputs = functional.linear(steps, inward, biases[0] + biases[1])
        for step in inputs.unbind(1):
            drive = torch.addmm(step, hidden, recurrent.T)
            write, keep, _, output = drive.sigmoid().chunk(4, 1)
            cell = keep * cell + write * drive.chunk(4, 1)[2].contiguous().tanh()
            gate = self.gate(torch.cat([cell, self.decide(output * cell.tanh()).relu()], 1)).sigmoid()
            recalled.append(compete(gate * (directions * functional.normalize(cell)[:, None]).sum(-1)))
            cell = cell + (recalled[-1][..., None] * memories).sum(1)
            hiddens.append(hidden := output * cell.tanh())
        return Passage(torch.stack(hiddens, 1), torch.stack(recalled, 1), (hidden, cell))

    def forward(self, steps: Tensor, state: State, memories: Tensor | None = None) -> Passage:
        """Steps [B, T, width]. Without memories [B, M, hidden], retrieval is off."""
        if memories is None:
            hiddens, (hidden, cell) = self.lstm(steps, (state[0][None], state[1][None]))
            passage = Passage(hiddens, hiddens[..., :0], (hidden[0], cell[0]))
        else:
            passage = self._recalling(steps, state, memories)
        return passage._replace(outputs=self.readout(self.decide(passage.outputs).relu()))


class Predictor(Network):
    """For any vectors: it predicts the next, and stores its state at fixed intervals."""

    def __init__(self, width: int, hidden: int, decision: int, capacity: int, interval: int) -> None:
        super().__init__(width, width, hidden, decision)
        self._capacity, self._interval = capacity, interval

    def read(self, steps: Tensor) -> Reading:
        memories = steps.new_zeros(len(steps), self._capacity, self.lstm.hidden_size)
        state, passages = (memories[:, 0], memories[:, 0]), []
        for stretch in steps.split(self._interval, 1):
            passages.append(self(stretch, state, memories))
            state = passages[-1].state
            memories = stored(memories, state[1])
        return Reading(*(torch.cat([passage[part] for passage in passages], 1) for part in (0, 1)))

    def loss(self, steps: Tensor, mask: Tensor) -> Tensor:
        return masked_mean((self.read(steps[:, :-1]).expected - steps[:, 1:]).square(), mask[:, 1:])


class Episodic(EventModel):
    """It stores a memory every `store_every` steps, and keeps the last `capacity` of each sequence.

    Its states are the activations of those memories, the oldest first.
    """

    name: ClassVar[str] = "episodic"

    hidden: int = Field(64, ge=1, le=4096)
    decision: int = Field(64, ge=1, le=4096)
    capacity: int = Field(2, ge=1, le=256)
    store_every: int = Field(10, ge=1)

    def build(self, width: int) -> Predictor:
        return Predictor(width, self.hidden, self.decision, self.capacity, self.store_every)

    def read(self, batch: Padded) -> Reading:
        return self.network.read(batch.steps)
