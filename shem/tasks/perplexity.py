"""Perplexity: the published reconstruction score, and a true likelihood beside it."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from shem.events import Chain
from shem.files import StrPath
from shem.model import Model
from shem.model.runner import Runner
from shem.nn.layers import select
from shem.tasks.reconstruction import (
    CHAIN_LENGTH,
    TOKENS_PER_CHAIN,
    by_chain,
    closed,
    infer_frames,
    rebuild,
    vocabulary_note,
)
from shem.tasks.report import Report, percentage, perplexity
from shem.tasks.sampling import Sample

IMPORTANCE_SAMPLES = 64
_CHAINS_PER_DOCUMENT = 4


def _likelihoods(runner: Runner, chains: list[Chain], seed: int) -> dict[str, Tensor]:
    """Each chain's log-probability [N], every event predicted from those before it."""
    noise = torch.Generator(runner.device).manual_seed(seed)

    def score(numbers: list[int]) -> Tensor:
        events, context = runner.read_in_context([chains[number] for number in numbers])
        proposal = runner.network.frame_logits(events, context).log_softmax(-1)[events.mask]
        events, context = closed(events, context)
        joint = runner.likelihood.joint(select(events, events.mask), select(context, events.mask))
        drawn = torch.multinomial(proposal.exp(), IMPORTANCE_SAMPLES, replacement=True, generator=noise)
        bound = (joint - proposal).gather(1, drawn).logsumexp(1) - math.log(IMPORTANCE_SAMPLES)
        # The baseline is given negation for nothing.
        unigram = events.log_frequency.sum(-1)[events.mask]
        return torch.stack([bound, joint.logsumexp(1), unigram], dim=1).view(len(numbers), -1, 3).sum(1)

    systems = "base decoder, importance-weighted bound", "base decoder, frames summed out", "word frequency"
    return dict(zip(systems, by_chain(score, chains).cpu().unbind(1), strict=True))


def evaluate_perplexity(model: Model, data: StrPath, sample: Sample | None = None) -> list[Report]:
    """On the first few five-event chains of each document."""
    data, sample, runner = Path(data), sample or Sample(), model.runner
    stories = sample.stories(data, CHAIN_LENGTH)
    counts = [min(len(events) // CHAIN_LENGTH, _CHAINS_PER_DOCUMENT) for _, events in stories]
    chains: list[Chain] = [
        events[part * CHAIN_LENGTH : (part + 1) * CHAIN_LENGTH]
        for (_, events), count in zip(stories, counts, strict=True)
        for part in range(count)
    ]

    def by_document(values: Tensor | np.ndarray) -> np.ndarray:
        return np.bincount(np.repeat(range(len(stories)), counts), np.asarray(values))

    frames = infer_frames(runner, chains)
    # A document's chains lie together, so this hands each chain the latents of another document's.
    shuffled = frames.roll(max(counts), dims=0)
    scores = {
        "reconstruction": rebuild(runner, chains, frames),
        "shuffled latents": rebuild(runner, chains, shuffled),
        "likelihood": _likelihoods(runner, chains, sample.seed),
    }
    totals = {
        (system, metric): by_document(values)
        for metric, by in scores.items()
        for system, values in by.items()
    }
    tokens = np.array(counts) * TOKENS_PER_CHAIN
    figures = [perplexity(system, metric, values, tokens) for (system, metric), values in totals.items()]

    stored = np.array([[event.frame or "" for event in chain] for chain in chains])
    inferred = np.array(runner.vocabulary.frames)[frames.cpu().numpy()]
    if (known := by_document((stored != "").sum(1))).any():
        figures.append(
            percentage("base layer", "frames inferred", by_document((inferred == stored).sum(1)), known)
        )
    predictions = [
        {
            "id": name,
            "tokens": int(tokens[number]),
            "log_probability": {": ".join(key): values[number] for key, values in totals.items()},
        }
        for number, (name, _) in enumerate(stories)
    ]
    notes = [
        f"{len(chains):,} chains. {vocabulary_note(runner)}",
        "In reconstruction, the published measure, the encoder sees the chain that is scored.",
    ]
    return [Report("perplexity", str(data), figures, predictions, notes)]
