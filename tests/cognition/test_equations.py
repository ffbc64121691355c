"""The fast forms equal the equations, and the tasks are as described."""

import pytest
import torch

from shem import BLANK, Event
from shem.cognition import Reprise, RoleFiller
from shem.cognition.episodic import model as episodic
from shem.cognition.episodic import task as quiz
from shem.cognition.episodic.agent import DISTANT, NONE, Agent, trial
from shem.cognition.gatel0rd import task as arm
from shem.cognition.gatel0rd.cell import Cell
from shem.cognition.gatel0rd.model import event_ends
from shem.cognition.reprise import task as vehicles
from shem.cognition.reprise.planning import Planner
from shem.nn.runtime import seeded


@pytest.fixture(autouse=True)
def same_numbers():
    with seeded(0):
        yield


@pytest.mark.parametrize("layers", [1, 3])
def test_the_gated_cell(layers):
    cell, steps, latent = Cell(3, 4, 5, layers).eval(), torch.randn(2, 6, 3), torch.randn(2, 4)
    found = cell(steps, latent)

    def layered(side, step):
        values = torch.cat([step, latent], 1)
        first = torch.cat([cell.from_input[side], cell.weights[0][side]])
        for weights, bias in zip(
            [first, *(own[side] for own in list(cell.weights)[1:])], cell.biases, strict=True
        ):
            values = (values @ weights + bias[side]).tanh()
        return values

    for at, step in enumerate(steps.unbind(1)):
        gate = layered(0, step).clamp(min=0)
        latent = gate * layered(1, step) + (1 - gate) * latent
        torch.testing.assert_close([found.latents[:, at], found.opened[:, at]], [latent, 1.0 * (gate > 0)])


def test_an_event_ends_at_the_next_opening():
    opened, mask = torch.tensor([[0, 0, 1, 0, 1, 0, 0, 1]]).bool(), torch.arange(8)[None] < 7
    assert event_ends(opened, mask)[0, :7].tolist() == [2, 2, 3, 4, 5, 6, 6]


def test_a_grasp_brings_the_object_to_the_goal():
    steps, events = arm.every_script(50)
    moved = (steps[:, -1, 3:6] != steps[:, 0, 3:6]).any(1)
    assert moved.tolist() == (events == arm.CLOSING).any(1).tolist() == [True, False, False] * 50
    assert (steps[moved, -1, 3:6] - steps[moved, -1, 8:11]).norm(dim=1).median() < 0.03


def test_the_accumulators():
    evidence, active = 2 * torch.rand(50, 3) - 0.5, torch.zeros(50, 3)
    for _ in range(10):
        active = (active + 0.6 * (evidence - 0.8 * (active.sum(1, keepdim=True) - active))).clamp(0, 1)
    torch.testing.assert_close(episodic.compete(evidence), active)


def test_recall_from_an_empty_store_changes_nothing():
    network, steps, state = episodic.Network(3, 2, 8, 4), torch.randn(2, 5, 3), tuple(torch.randn(2, 2, 8))
    plain = network(steps, state).outputs
    torch.testing.assert_close(network(steps, state, torch.zeros(2, 2, 8)).outputs, plain)
    assert not torch.allclose(network(steps, state, state[1][:, None]).outputs, plain)


def test_each_stream_has_its_own_store():
    agent = Agent(4, 8, 4)
    agent.forget(2)
    agent.play(trial(4, torch.tensor([DISTANT, NONE]), torch.ones(2, 1)))
    assert agent.memories.any(-1).tolist() == [[False, True], [False, False]]


def test_the_quiz_shows_and_rewards_as_described():
    part = quiz.part(situation := quiz.situations(20, 6), torch.full((20, 1), 3.0), lag=2)
    seen = (part.inputs[..., :6, None] * part.inputs[..., None, 6:10]).cumsum(1)
    assert torch.equal(seen[:, -1].argmax(-1), situation)
    assert torch.equal((seen.sum(-1) * part.inputs[..., 10:16]).sum(-1) > 0, part.shown)
    assert part.rewards(part.answers.clamp(min=0))[0].tolist() == [-3, -3, 1, 1, 1, 1, 1, 1]
    assert not part.rewards(torch.full((20, 8), quiz.DONT_KNOW)).any()


def test_after_one_push_the_rocket_falls_the_stepper_stands_and_the_glider_drifts():
    boxes = vehicles.Boxes(3)
    for command in [1.0, 1, 0, 0], *[[0.0] * 4] * 19:
        boxes.step(torch.arange(3), torch.tensor([command] * 3))
    push = 12 * 2**0.5 / 900
    assert boxes.position[:, 1].tolist() == pytest.approx([0.06, 0.26 + push, 0.26 + 20 * push], abs=1e-5)


def test_planning_reaches_a_goal():
    commands = torch.rand(64, 20, 1)
    places = (0.2 * (commands - 0.5)).cumsum(1).roll(1, 1)[:, 1:] + torch.randn(64, 1, 1)
    model = Reprise(controls=1, steps=80, learning_rate=0.02, iterations=1)
    planner = Planner(model.fit(torch.cat([places, commands[:, 1:]], -1)), 2, horizon=3, iterations=5)
    place, goal = torch.zeros(2, 1), torch.tensor([[0.6], [-0.6]])
    for _ in range(15):
        place = place + 0.2 * (planner.act(place, goal) - 0.5)
    assert (place - goal).abs().max() < 0.15


def test_roles_are_filled_from_a_corpus(corpus, story):
    filler, (first, second, *_) = RoleFiller(corpus, steps=150, hidden=32), story("crime", "Al")
    given, (best, *_) = filler.complete([first, Event(BLANK, second.subject, second.object, second.modifier)])
    assert (given, best.event.verb) == ([], second.verb)
