import pytest
import torch

import shem
from shem.corpus.batches import Batcher
from shem.nn.presets import build_network
from shem.nn.settings import Architecture, LossWeights
from shem.nn.words import shipped_subwords

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("preset", ["base", "paper", "ssdvae", "haqae", "lm"])
def test_a_step_never_waits_for_the_gpu(model, story, preset):
    network = build_network(preset, Architecture(width=32), model.vocabulary, shipped_subwords()[1]).cuda()
    batch = Batcher(model.vocabulary).from_chains([story("crime", "Al")] * 8).pinned()
    optimizer, noise = torch.optim.AdamW(network.parameters(), fused=True), torch.Generator("cuda")
    try:
        # The first step makes the constants.
        for mode in "default", "error":
            torch.cuda.set_sync_debug_mode(mode)
            with torch.autocast("cuda", torch.bfloat16):
                terms = network.losses(batch.to("cuda"), noise, LossWeights().under("both").keys())
            sum(terms.values()).backward()
            optimizer.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(term.isfinite() for term in terms.values())


def test_a_gpu_gives_the_processors_answers(model, model_folder, story):
    events = story("crime", "Zofia")
    assert shem.load(model_folder, "cuda").surprise(events) == pytest.approx(model.surprise(events), abs=0.01)


def test_training_uses_the_gpu_and_learns(train_tiny, tmp_path, story):
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    train_tiny(tmp_path / "model", max_steps=300)
    assert torch.cuda.max_memory_allocated() > before
    assert shem.load(tmp_path / "model").fill(story("crime", "Al")[:2], at=2)[0].event.verb == "charge"
