"""Prospection: commands by gradient descent on an imagined future."""

import torch
from torch import Tensor

from shem.cognition.reprise.model import Reprise, descend

_RATE = 0.1


class Planner:
    """Steers several streams at once, with commands from 0 to 1 and observations in the data's units."""

    def __init__(self, model: Reprise, streams: int, horizon: int = 7, iterations: int = 20) -> None:
        self._model, self._iterations, self._inference = model, iterations, model.retrospection(streams)
        self._plan = torch.zeros(streams, horizon, model.controls, requires_grad=True)
        self._optimizer = torch.optim.Adam([self._plan], _RATE, fused=True)
        self._last: Tensor | None = None

    def _distances(self, observed: Tensor, goal: Tensor) -> Tensor:
        network, scale, inference = self._model.network, self._model.scale, self._inference
        stride = (network.stride * scale.spread[: network.observed]).float()
        state, context, path = inference.state, inference.context.detach(), [observed[:, None]]
        for command in self._plan.split(1, 1):
            change, state = network(scale(torch.cat([path[-1], command], -1)), context, state)
            path.append(path[-1] + change * stride)
        return (torch.cat(path[1:], 1) - goal[:, None]).square().sum() / 2

    def act(self, observed: Tensor, goal: Tensor) -> Tensor:
        """The next commands [B, controls], given what followed the last ones [B, observed]."""
        network, scale = self._model.network, self._model.scale
        if self._last is not None:
            now = torch.cat([observed, self._last[:, network.observed :]], -1)
            steps = scale(torch.stack([self._last, now], 1))
            self._inference.observe(steps[:, :1], network.changes(steps))
        with torch.enable_grad():
            for _ in range(self._iterations):
                descend(self._plan, self._distances(observed, goal), self._optimizer)
        plan, moments = self._plan.detach(), self._optimizer.state[self._plan]
        command = plan[:, 0].clone()
        for values in plan, moments["exp_avg"], moments["exp_avg_sq"]:
            values[:, :-1] = values[:, 1:].clone()
        self._last = torch.cat([observed, command], -1)
        return command
