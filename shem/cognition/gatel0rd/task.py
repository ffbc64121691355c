"""A hand, an object and a goal: a kinematic stand-in for the simulated arm. The hand moves at one speed."""

import torch
from torch import Tensor
from torch.nn import functional

SCRIPTS = ("grasp and carry", "point", "stretch")
ENTITIES = {"hand": slice(0, 3), "object": slice(3, 6), "goal": slice(8, 11)}
OBSERVED, CONTROLS, LENGTH = 11, 4, 25
REACHING, CLOSING, CARRYING, RESTING, POINTING, STRETCHING = range(6)
_OPENINGS = torch.tensor([REACHING, POINTING, STRETCHING])
_CUBE, _TABLE, _CONTACT, _SPEED, _NOISE = 0.3, 0.1, 0.02, 0.03, 0.05


def performed(scripts: Tensor) -> tuple[Tensor, Tensor]:
    """Steps [B, T, 15] and their events [B, T]. A step is hand, object, two fingers, goal, motion, grip."""
    count, event = len(scripts), _OPENINGS[scripts, None]
    hand, thing, goal, command = _CUBE * torch.rand(4, count, 3)
    thing[:, 2] = _TABLE * torch.rand(count)
    fingers, grip, steps, events = torch.ones(count, 2), -torch.ones(count, 1), [], []
    for _ in range(LENGTH):
        touching, arrived = ((hand - own).norm(dim=1, keepdim=True) < _CONTACT for own in (thing, goal))
        event = event.masked_fill((event == CLOSING) & (fingers[:, :1] == 0), CARRYING)
        event = event.masked_fill((event == REACHING) & touching, CLOSING)
        event = event.masked_fill(((event == CARRYING) | (event == POINTING)) & arrived, RESTING)
        heading = functional.normalize(thing.where(event == REACHING, goal) - hand)
        motion = heading.where(event != STRETCHING, 2 * command - _CUBE)
        motion, grip = motion * (event != CLOSING) * (event != RESTING), grip.masked_fill(event == CLOSING, 1)
        action = torch.cat([motion, grip], 1) + _NOISE * torch.randn(count, CONTROLS)
        steps.append(torch.cat([hand, thing, fingers, goal, action], 1))
        events.append(event)
        hand, thing = hand + _SPEED * action[:, :3], thing + _SPEED * action[:, :3] * (fingers[:, :1] == 0)
        fingers = (fingers - grip / 2).clamp(0, 1)
    return torch.stack(steps, 1), torch.cat(events, 1)


def every_script(each: int) -> tuple[Tensor, Tensor]:
    return performed(torch.arange(len(SCRIPTS)).repeat(each))


def grasps(steps: Tensor, events: Tensor) -> tuple[Tensor, Tensor]:
    """Those sequences that start with a reach of three steps or more, and the step of their contact."""
    contact = (events == REACHING).sum(1)
    return steps[contact >= 3], contact[contact >= 3]
