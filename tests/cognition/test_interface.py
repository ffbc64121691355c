import json

import numpy as np
import pytest
import torch

import shem
from shem import ShemError
from shem.cognition import ElmanMcRae, Episodic, GateL0RD, PredNet, Reprise
from shem.cognition.sequences import crops

VECTOR_MODELS = Reprise, GateL0RD, Episodic, ElmanMcRae


def circling(length, phase=0.0):
    angles = phase + 0.9 * np.arange(length)
    return np.c_[1000 + 5 * np.sin(angles), 0.01 * np.cos(angles), np.full(length, 7)]


def data(kind, length, phase=0.0):
    if kind is PredNet:
        return np.tile((0.5 + 0.4 * np.sin(phase + np.arange(length)))[:, None, None, None], (1, 4, 8, 3))
    return circling(length, phase)


@pytest.fixture(scope="module", params=[*VECTOR_MODELS, PredNet])
def fitted(request):
    kind = request.param
    settings = {"steps": 80, "span": 8, "learning_rate": 0.02, "batch_size": 8}
    return kind(**settings).fit([data(kind, 30), data(kind, 5, 1), data(kind, 1)])


def test_it_learns_in_the_units_of_the_data(fitted):
    steps = data(type(fitted), 8, 0.4)
    trace = fitted.run(steps)
    assert [len(part) for part in trace] == [8] * 4
    ours, copying = (np.abs(guess - steps[3:]).mean() for guess in (trace.predictions[3:], steps[2:-1]))
    assert ours < 0.7 * copying


def test_batched_equals_single_and_no_step_sees_a_later_one(fitted):
    long, short = data(type(fitted), 14), data(type(fitted), 4, 2)
    together = fitted.run_many([long, short, long[:6]])
    for found, expected in zip(together, [fitted.run(long), fitted.run(short), together[0]], strict=True):
        for part, own in zip(found, expected, strict=True):
            np.testing.assert_allclose(part, own[: len(part)], atol=2e-3)
    changed = np.r_[long[:5], long[8:9]]
    np.testing.assert_allclose(fitted.run(changed).predictions, together[2].predictions, atol=2e-3)
    assert len(fitted.run(long[:0]).errors) == 0
    assert fitted.run(long[:1]).errors.tolist() == [0]


def test_saved_equals_loaded(fitted, tmp_path):
    kind, folder = type(fitted), tmp_path / "model"
    fitted.save(folder)
    np.testing.assert_equal(kind.load(folder).run(data(kind, 9)), fitted.run(data(kind, 9)))
    with pytest.raises(ShemError, match="already exists"):
        fitted.save(folder)
    with pytest.raises(ShemError, match=f"holds the model {kind.name}"):
        (Reprise if kind is PredNet else PredNet).load(folder)
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ShemError, match="damaged"):
        kind.load(folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(ShemError, match="newer shem"):
        kind.load(folder)


@pytest.mark.parametrize(
    "wrong", [np.zeros((5, 4)), np.zeros((2, 5, 3)), np.full((5, 3), np.nan), "text", np.zeros((2, 5, 5, 3))]
)
def test_a_wrong_shape_is_refused(fitted, wrong):
    with pytest.raises(ShemError, match=r"shape|Row 0"):
        fitted.run(wrong)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Reprise().run(circling(5)), "not trained"),
        (lambda: Reprise(contxts=2), "Did you mean 'contexts'"),
        (lambda: GateL0RD(controls=3).fit(circling(5)), "nothing to predict"),
        (lambda: Episodic().fit([circling(1)]), "two steps or more"),
        (lambda: Episodic().fit([circling(4), np.zeros((4, 2))]), r"\(steps, 3\), but sequence 1"),
        (lambda: ElmanMcRae(roles=(1, 1)).fit(circling(5)), "add up to the 3 columns"),
        (lambda: PredNet().fit(np.full((3, 4, 4, 3), 9.0)), "bytes, or from 0 to 1"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(ShemError, match=message):
        attempt()


def test_lists_and_tensors_are_read_as_arrays():
    steps = circling(9)
    expected = Reprise(steps=1).fit(steps).run(steps)
    for given in steps.tolist(), torch.tensor(steps, requires_grad=True):
        model = Reprise(steps=1).fit(given)
        with torch.inference_mode():
            np.testing.assert_equal(model.run(given), expected)
    assert len(model.run_many([steps.tolist(), steps[:4].tolist()])) == 2


def test_the_seed_alone_decides_a_fit():
    before = torch.get_rng_state()
    first, again, other = (GateL0RD(steps=3, seed=n).fit(circling(99)).run(circling(9)) for n in (1, 1, 2))
    assert torch.equal(before, torch.get_rng_state())
    assert np.array_equal(first.errors, again.errors)
    assert not np.array_equal(first.errors, other.errors)


def test_crops_cover_every_stretch_and_no_other():
    sequences = [torch.arange(1.0, 6), torch.arange(10.0, 12)]
    assert next(crops(sequences, 8, 4)).steps.tolist() == [[1, 2, 3, 4], [2, 3, 4, 5], [10, 11, 0, 0]]


def regimes(seed):
    draws = np.random.default_rng(seed)
    return np.repeat(draws.normal(size=(8, 6)), 15, 0) + draws.normal(0, 0.2, (120, 6))


@pytest.mark.parametrize("kind", [GateL0RD, Reprise])
def test_it_segments_an_array_by_name_or_when_saved(kind, tmp_path):
    found = shem.segment(regimes(0), kind.name, count=7, steps=100)
    assert sum(min(part.start % 15, -part.start % 15) <= 1 for part in found[1:]) >= 5
    model = kind(steps=5).fit(regimes(1))
    model.save(tmp_path / "model")
    assert shem.segment(regimes(2), kind.name, model=tmp_path / "model") == shem.segment(regimes(2), model)
    with pytest.raises(ShemError, match="trained already"):
        shem.segment(regimes(2), kind.name, model=tmp_path / "model", hidden=3)
    assert len(shem.segment(np.ones((40, 3)), kind.name)) == 1


@pytest.mark.parser
def test_it_segments_a_text():
    text = "Al baked a loaf. He ate it. Oh. A storm hit the port. Two boats sank."
    assert len(shem.segment(text, "gatel0rd", count=1, steps=3)) == 2
    assert len(shem.segment("Oh. Well.", "reprise")) == 1


@pytest.mark.parametrize("kind", VECTOR_MODELS)
def test_it_runs_on_event_embeddings(kind, story):
    vectors = shem.load().embed(story("crime", "Al"))
    assert kind(steps=2).fit(vectors).run(vectors).predictions.shape == vectors.shape
