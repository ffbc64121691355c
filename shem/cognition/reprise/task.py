"""Three vehicles in a box, many boxes at once."""

import torch
from torch import Tensor

VEHICLES = ("rocket", "stepper", "glider")
MOTORS = 4
_ROCKET, _STEPPER = 0, 1
_MASS, _RADIUS, _THRUST, _GRAVITY, _TICK = 0.1, 0.06, 1.2, 9.81, 1 / 30
_DIRECTIONS = torch.tensor([[1.0, 1], [-1, 1], [1, -1], [-1, -1]]) / 2**0.5
_LOW, _HIGH = torch.tensor([-1.5, 0]) + _RADIUS, torch.tensor([1.5, 2]) - _RADIUS
_SWITCH_EVERY = 205


class Boxes:
    def __init__(self, count: int) -> None:
        self.position, self._velocity = torch.tensor([0, 0.26]).repeat(count, 1), torch.zeros(count, 2)

    def step(self, vehicle: Tensor, commands: Tensor) -> None:
        """`vehicle` [B] indexes `VEHICLES`, and commands [B, 4] are from 0 to 1."""
        rocket = (vehicle == _ROCKET)[:, None]
        force = _THRUST * commands.masked_fill(rocket & (torch.arange(MOTORS) >= 2), 0) @ _DIRECTIONS
        velocity = self._velocity + (force / _MASS - rocket * torch.tensor([0, _GRAVITY])) * _TICK
        free = self.position + velocity * _TICK
        self.position = free.clamp(_LOW, _HIGH)
        stopped = free != self.position
        friction = torch.where(rocket & (free[:, 1:] >= _LOW[1]), 0.95, 0.9)
        velocity = velocity.where(~stopped.flip(1), velocity * friction)
        self._velocity = velocity.masked_fill(stopped | (vehicle == _STEPPER)[:, None], 0)


def _random_commands(count: int, length: int) -> Tensor:
    commands = torch.rand(count, length, MOTORS)
    lifting, idle = torch.rand(count, length, 1) < 0.2, torch.rand(count, length, 1) < 0.05
    commands[..., :2] = commands[..., :2].where(~lifting, 1 - torch.rand(2, count, length, 1).prod(0))
    latest_draw = (torch.arange(length) * (torch.rand(count, length) < 0.7)).cummax(1).values
    return commands.masked_fill(idle, 0).take_along_dim(latest_draw[..., None], 1)


def wander(count: int, length: int) -> tuple[Tensor, Tensor]:
    """Positions and random commands [B, T, 6], and the vehicles [B, T], which change unannounced."""
    clock = torch.arange(length) + torch.randint(_SWITCH_EVERY * len(VEHICLES), (count, 1))
    vehicles, commands = clock // _SWITCH_EVERY % len(VEHICLES), _random_commands(count, length)
    boxes, positions = Boxes(count), []
    for at in range(length):
        positions.append(boxes.position)
        boxes.step(vehicles[:, at], commands[:, at])
    return torch.cat([torch.stack(positions, 1), commands], -1), vehicles


def goals(count: int) -> Tensor:
    return 1.5 * torch.rand(count, 2) + torch.tensor([-0.75, 0.25])
