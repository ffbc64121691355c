import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

import shem
from shem import Event, ShemError
from shem.segmentation import analyse
from shem.segmentation.methods.sem import EventMemory, Holograph, holographic_width, unbind
from shem.segmentation.methods.sem.networks import Networks
from shem.segmentation.methods.sem.settings import SemSettings

NETWORKS = "linear", "mlp", "gru", "lstm"


def blocks(labels, length, width=2):
    labels = np.repeat(labels, length)
    return np.random.default_rng(0).normal(1 - 2 * labels[:, None], 0.1, (len(labels), width)), labels


@pytest.mark.parametrize("network", NETWORKS)
def test_the_toy_task(network):
    scenes, labels = blocks([0, 1], 25)
    found = analyse(scenes, preset="toy", network=network)
    assert adjusted_rand_score(labels, found.signal.labels) == 1 and 25 in found.boundaries


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_default_knows_a_returning_event_at_any_scale_and_width(scale):
    segments = shem.segment(scale * (blocks([0, 1, 0], 12, width=100)[0] + 5))
    assert [(part.start, part.end, part.label) for part in segments] == [(0, 12, 0), (12, 24, 1), (24, 36, 0)]


def test_a_stream_that_is_constant_or_all_noise_is_one_event():
    assert len(shem.segment(np.random.default_rng(0).normal(size=(60, 4)))) == 1
    assert len(shem.segment(np.ones((10, 3)))) == 1


@pytest.mark.parametrize("preset", ["original", "sem2", "sem2-uncertainty"])
def test_one_scene_at_a_time_equals_the_whole_array(preset):
    scenes, online = blocks([0, 1], 8)[0], EventMemory(2, preset)
    steps, whole = [online.step(scene) for scene in scenes], analyse(scenes, preset=preset).signal
    assert [step.probability for step in steps] == whole.strengths.tolist()
    assert [step.label for step in steps] == whole.labels


@pytest.mark.parametrize("network", NETWORKS)
def test_all_schemas_in_one_batch_equal_each_alone(network):
    noise = torch.Generator().manual_seed(0)
    networks = Networks(4, SemSettings(network=network, hidden=5), noise)
    weights = torch.stack([networks.initial_weights() for _ in range(3)])
    inputs = torch.randn(3, 2, 3, 4, generator=noise)
    alone = torch.cat([networks(weights[[n]], inputs[[n]]) for n in range(3)])
    torch.testing.assert_close(networks(weights, inputs), alone)


def test_a_schema_learns_a_movement_that_needs_memory():
    scenes = np.tile([1.0, 1, -1, -1], 15)[:, None]
    errors = [step.error for step in EventMemory(1, stickiness=1e30, hidden=16).run(scenes)]
    assert np.mean(errors[-8:]) < 0.35 < np.mean(errors[:8])


def test_evaluation_changes_nothing_and_adds_no_schema():
    memory = EventMemory(2)
    memory.run(blocks([0, 1], 10)[0])
    before = [schema.weights.clone() for schema in memory.schemas]
    memory.reset()
    steps = memory.run([[-1, -1], [-1, -1], [1, 1], [30, -30]], learn=False)
    assert [step.label for step in steps[:3]] == [1, 1, 0]
    assert all(torch.equal(old, new.weights) for old, new in zip(before, memory.schemas, strict=True))


def test_the_error_gate_opens_only_at_a_jump_and_a_new_schema_starts_from_the_generic_one():
    memory = EventMemory(8, "sem2-error", learning_rate=0.03, epochs=3)
    memory.run(blocks([0], 20, width=8)[0])
    assert [step.probability for step in memory.run(np.ones((2, 8)))] == [0, 0]
    generic = memory._generic.weights.clone()
    step = memory.step(-np.ones(8))
    assert step.boundary and step.label == len(memory.schemas) - 1 > 0
    assert torch.cosine_similarity(memory.schemas[-1].weights, generic, 0) > 0.9


def test_limits():
    scattered = np.random.default_rng(0).normal(0, 5, (12, 4))
    assert {step.label for step in EventMemory(4, "toy", max_schemas=3).run(scattered)} == {0, 1, 2}
    with pytest.raises(ShemError, match="scenes of 2 numbers, but got 3"):
        EventMemory(2).step([1, 2, 3])


def test_a_holographic_scene_gives_back_each_filler():
    holograph, words = Holograph(holographic_width(50, 3)), ["chase", "dog", "cat", *map(str, range(47))]
    scene, symbols = (
        holograph.scene(Event("chase", "Dog", "cat")),
        np.array(list(map(holograph.symbol, words))),
    )
    found = [
        words[(symbols @ unbind(holograph.role(role), scene)).argmax()]
        for role in ("verb", "subject", "object")
    ]
    assert found == words[:3]


@pytest.mark.parser
@pytest.mark.parametrize("scenes", ["embeddings", "holographic"])
def test_scenes_from_text(scenes):
    rows = ["Zofia stole the jewels."] * 6 + ["Oh dear."] + ["The crew built a fort."] * 6
    assert analyse(rows, "sem", scenes=scenes).signal.labels == [0] * 7 + [1] * 6
