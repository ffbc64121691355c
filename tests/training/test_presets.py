"""The paper's network and its baselines."""

from copy import deepcopy

import numpy as np
import pytest
import torch

import shem
from shem import Event, ShemError, tasks
from shem.corpus.batches import Batcher
from shem.nn.presets import build_network
from shem.nn.presets.paper.softmax import token_log_probability
from shem.nn.settings import Architecture, LossWeights
from shem.nn.words import shipped_subwords
from shem.tasks.perplexity import EXACT

SMALL = {"width": 32, "participants": 20, "word_width": 16, "frame_width": 24}
VARIANTS = [
    *[(preset, False) for preset in ("base", "paper", "ssdvae", "haqae", "lm")],
    *[(preset, True) for preset in ("base", "paper")],
]
SAMPLE = tasks.Sample("test", 30)


@pytest.fixture(scope="module")
def trained(train_tiny, tmp_path_factory):
    def train(preset):
        folder = tmp_path_factory.mktemp(preset) / "model"
        settings = {"network": SMALL | {"depth": 1, "frames": 40}, "accumulate": 1, "validate_every": 500}
        train_tiny(folder, preset=preset, max_steps=120, validation_chains=32, **settings)
        return shem.load(folder)

    return {preset: train(preset) for preset in ("paper", "ssdvae", "haqae", "lm")}


def untrained(model, preset, lexical):
    return build_network(
        preset, Architecture(**SMALL, lexical=lexical), model.vocabulary, shipped_subwords()[1]
    )


@pytest.mark.parametrize("preset", ["paper", "ssdvae", "haqae"])
def test_the_latents_carry_the_chain(trained, corpus, preset):
    (report,) = tasks.evaluate_perplexity(trained[preset], corpus, SAMPLE)
    own, others = (report.value("base layer", metric) for metric in ("reconstruction", "shuffled latents"))
    assert own < 2.5
    assert others > 1.05 * own


@pytest.mark.parametrize("preset", ["paper", "ssdvae", "haqae", "lm"])
def test_each_prefers_the_true_order(trained, corpus, preset):
    reports = {report.name: report for report in tasks.evaluate_cloze(trained[preset], corpus, SAMPLE)}
    assert reports["shuffled cloze"].value("shem likelihood", "accuracy") > 90


@pytest.mark.parametrize("preset", ["ssdvae", "lm"])
def test_generative_baselines_fill_gaps(trained, corpus, story, preset):
    model, events = trained[preset], story("crime", "Zofia")
    best = model.fill(events[:2] + events[3:], at=2)[0].event
    assert (best.verb, best.object, bool(best.frame)) == ("charge", "Zofia", True)
    (report,) = tasks.evaluate_perplexity(model, corpus, SAMPLE)
    assert report.value(EXACT, "likelihood") < report.value("word frequency", "likelihood") / 2


@pytest.mark.parametrize("preset", ["paper", "ssdvae"])
def test_frames_are_inferred(trained, story, preset):
    events = story("voyage", "Zofia")[:5]
    inferred = trained[preset].frames(events)
    assert sum(a == event.frame for a, event in zip(inferred.events, events, strict=True)) >= 3
    assert bool(inferred.abstract) == (preset == "paper")


@pytest.mark.parametrize(
    ("preset", "call", "message"),
    [
        (
            "paper",
            lambda model, events: model.fill(events, 1),
            "cannot predict events, since its preset is paper",
        ),
        ("haqae", lambda model, events: model.surprise(events), "cannot predict events"),
        ("haqae", lambda model, events: model.frames(events), "cannot infer frames"),
        ("lm", lambda model, events: model.frames(events), "cannot infer frames"),
        ("lm", lambda model, events: model.fill(events, 1, frame="Arrest"), "cannot be given a frame"),
        ("ssdvae", lambda model, events: model.gaps(events), "without finding gaps"),
    ],
)
def test_what_a_preset_cannot_do_is_said(trained, story, preset, call, message):
    with pytest.raises(ShemError, match=message):
        call(trained[preset], story("crime", "Al"))


@pytest.mark.parametrize("preset", ["paper", "ssdvae", "haqae", "lm"])
def test_batched_equals_single(trained, story, preset):
    model, long, short = trained[preset], story("crime", "Al") + story("career", "Al"), story("voyage", "Bo")
    together = model.rank_many([long[:7], short[:1]], [[long[7:]], [short[1:3]]])
    alone = [model.rank(long[:7], [long[7:]]), model.rank(short[:1], [short[1:3]])]
    assert np.allclose(together, alone, atol=1e-3)
    assert np.allclose(model.embed(long)[3], model.embed(long[3:4])[0], atol=1e-5)


@pytest.mark.parametrize(("preset", "lexical"), [variant for variant in VARIANTS if variant[0] != "lm"])
def test_a_hidden_event_cannot_reach_the_latents(model, story, preset, lexical):
    # A trained network would guess the event from its neighbours; an untrained one passes on all it sees.
    network, batcher, chain = (
        untrained(model, preset, lexical).eval(),
        Batcher(model.vocabulary),
        story("crime", "Al"),
    )
    scored = batcher.from_chains([chain, chain])
    seen = batcher.from_chains([chain, [*chain[:2], Event("buy", "Bo", "ship"), *chain[3:]]])
    hidden = (torch.arange(len(chain)) == 2).expand(2, -1)
    for first, second in network.reconstruct(seen, scored, hidden).values():
        assert first.item() == pytest.approx(second.item(), abs=1e-4)
    assert not torch.equal(*network.reconstruct(seen, scored)["base layer"])


@pytest.mark.parametrize(("preset", "lexical"), VARIANTS)
def test_every_weight_is_trained_and_no_step_reads_a_value_back(model, story, preset, lexical):
    network, weights = untrained(model, preset, lexical), LossWeights().under("both")
    batch = Batcher(model.vocabulary).from_chains([story("crime", "Al"), story("voyage", "Bo")[:2]])
    batch.frames[0, :3] = torch.tensor([1, 2, 3])
    # Tensors on the meta device have no values, so whatever would make the host wait for a GPU fails there.
    for device in "meta", "cpu":
        placed = deepcopy(network).to(device)
        terms = placed.losses(batch.to(device), torch.Generator().manual_seed(0), weights.keys())
        sum(weights[name] * term for name, term in terms.items()).backward()
    assert [name for name, weight in placed.named_parameters() if weight.grad is None] == []
    assert all(weight.grad.isfinite().all() for weight in placed.parameters())


def test_the_lean_softmax_equals_the_plain_one():
    noise = torch.Generator().manual_seed(0)
    inputs = [
        torch.randn(shape, generator=noise, requires_grad=True) for shape in [(3, 4, 5), (7, 5), (3, 7)]
    ]
    targets, upstream = torch.randint(7, (3, 4), generator=noise), torch.randn(3, 4, generator=noise)
    states, weight, bias = inputs
    plain = (states @ weight.T + bias[:, None]).log_softmax(-1).gather(-1, targets[..., None])[..., 0]
    lean = token_log_probability(*inputs, targets)
    torch.testing.assert_close(lean, plain)
    torch.testing.assert_close(*(torch.autograd.grad(values, inputs, upstream) for values in (lean, plain)))


@pytest.mark.parser
@pytest.mark.parametrize("preset", ["ssdvae", "lm"])
def test_baselines_segment_by_surprise_alone(trained, preset):
    text = "Al stole jewels. Police arrested Al. The state charged Al. Bo bought a ship. Bo hired a crew."
    assert len(shem.segment(text, "surprise", model=trained[preset], count=1)) == 2
