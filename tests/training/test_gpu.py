import pytest
import torch

import shem
from shem.corpus.batches import Batcher
from shem.nn.presets import build_network
from shem.nn.settings import Architecture, LossWeights
from shem.nn.words import shipped_subwords
from shem.training.graphs import GraphedLosses

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
GPU = torch.device("cuda:0")


@pytest.fixture(params=["base", "paper", "ssdvae", "haqae", "lm"])
def network(request, model):
    return build_network(request.param, Architecture(width=32), model.vocabulary, shipped_subwords()[1]).to(
        GPU
    )


@pytest.fixture
def batches(model, story):
    chains = [
        [story(script, name) for name in ("Al", "Zofia", "Bo", "Cy")] * 2 for script in ("crime", "career")
    ]
    return [Batcher(model.vocabulary).from_chains(own).for_gpu() for own in (*chains, chains[0][:7])]


def losses(network, batch, noise, share):
    terms = network.losses(batch, noise, LossWeights().under("both").keys())
    return terms | {"loss": share * sum(terms.values())}


def test_a_step_never_waits_for_the_gpu(network, batches):
    optimizer, graphed = (
        torch.optim.AdamW(network.parameters(), fused=True),
        GraphedLosses(network, losses, GPU),
    )
    try:
        # The first step makes the recording.
        for mode in "default", "error":
            torch.cuda.set_sync_debug_mode(mode)
            with torch.autocast("cuda", torch.bfloat16):
                terms = graphed(batches[0].to(GPU), 0, 1.0)
            terms["loss"].backward()
            optimizer.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(term.isfinite() for term in terms.values())


def test_a_replay_equals_a_plain_step(network, batches):
    graphed, weights = GraphedLosses(network, losses, GPU), list(network.parameters())
    for seed, batch in enumerate(batch.to(GPU) for batch in batches * 2):
        plain = losses(network, batch, torch.Generator(GPU).manual_seed(seed), 1 / (1 + seed))["loss"]
        replayed = graphed(batch, seed, 1 / (1 + seed))["loss"]
        expected, found = (
            torch.autograd.grad(loss / 2, weights, allow_unused=True) for loss in (plain, replayed)
        )
        torch.testing.assert_close([replayed, *found], [plain, *expected], rtol=1e-3, atol=1e-4)
        with torch.no_grad():
            torch._foreach_mul_(weights, 0.9)


def test_a_gpu_gives_the_processors_answers(model, model_folder, story):
    events, on_gpu = story("crime", "Zofia"), shem.load(model_folder, "cuda")
    assert on_gpu.surprise(events) == pytest.approx(model.surprise(events), abs=0.01)
    assert on_gpu.embed(events) == pytest.approx(model.embed(events), abs=0.01)
    assert on_gpu.fill(events[:2], at=2)[0].event == model.fill(events[:2], at=2)[0].event


def test_training_uses_the_gpu_and_learns(train_tiny, tmp_path, story):
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    for steps in 20, 300:
        train_tiny(tmp_path / "model", max_steps=steps)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before + 300
    assert shem.load(tmp_path / "model").fill(story("crime", "Al")[:2], at=2)[0].event.verb == "charge"
