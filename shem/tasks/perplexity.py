"""Perplexity: the published reconstruction score, and a true likelihood beside it."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from shem.corpus.vocabulary import MODIFIER, SUBJECT, VERB, Vocabulary
from shem.events import SLOTS, Chain
from shem.files.reading import StrPath
from shem.model import Model
from shem.model.runner import Runner, in_batches
from shem.nn.layers import select
from shem.nn.presets.language_model import closed
from shem.nn.presets.ssdvae import Ssdvae
from shem.tasks.report import Report, percentage, perplexity
from shem.tasks.sampling import CHAIN_LENGTH, Sample

TOKENS_PER_CHAIN = CHAIN_LENGTH * len(SLOTS)
IMPORTANCE_SAMPLES = 64
EXACT = "base decoder, frames summed out"
_CHAINS_PER_DOCUMENT = 4


def vocabulary_note(vocabulary: Vocabulary) -> str:
    verbs, participants, modifiers = (len(vocabulary.listed(slot)) for slot in (VERB, SUBJECT, MODIFIER))
    return (
        f"Perplexity is per token, four to an event, over {verbs:,} verbs, {participants:,} participants and "
        f"{modifiers:,} modifiers, with all other words as one class."
    )


def _likelihoods(runner: Runner, chains: list[Chain], seed: int) -> dict[str, Tensor]:
    """Each chain's log-probability [N], every event predicted from those before it."""
    noise, network = torch.Generator(runner.device).manual_seed(seed), runner.network

    def score(batch: list[Chain]) -> Tensor:
        whole, context = runner.read_in_context(batch)
        events, earlier = closed(whole, context)
        events, earlier = select(events, whole.mask), select(earlier, whole.mask)
        joint = runner.likelihood.joint(events, earlier)
        # The baseline is given negation for nothing.
        columns = [events.log_frequency.sum(-1), joint.logsumexp(1)]
        if isinstance(network, Ssdvae):
            proposal = network.frame_logits(whole, context).log_softmax(-1)[whole.mask]
            drawn = torch.multinomial(proposal.exp(), IMPORTANCE_SAMPLES, replacement=True, generator=noise)
            columns.append((joint - proposal).gather(1, drawn).logsumexp(1) - math.log(IMPORTANCE_SAMPLES))
        return torch.stack(columns, dim=1).unflatten(0, (len(batch), -1)).sum(1)

    systems = "word frequency", EXACT, "base decoder, importance-weighted bound"
    columns = torch.stack(in_batches(score, chains, len)).cpu().unbind(1)
    return dict(reversed([*zip(systems, columns, strict=False)]))


def evaluate_perplexity(model: Model, data: StrPath, sample: Sample | None = None) -> list[Report]:
    """On the first few five-event chains of each document."""
    data, sample = Path(data), sample or Sample()
    model.require("be scored for perplexity", model.generates or model.reconstructs)
    stories = sample.stories(data, CHAIN_LENGTH)
    counts = [min(len(events) // CHAIN_LENGTH, _CHAINS_PER_DOCUMENT) for _, events in stories]
    chains: list[Chain] = [
        events[part * CHAIN_LENGTH : (part + 1) * CHAIN_LENGTH]
        for (_, events), count in zip(stories, counts, strict=True)
        for part in range(count)
    ]

    def by_document(values: Tensor | np.ndarray) -> np.ndarray:
        return np.bincount(np.repeat(range(len(stories)), counts), np.asarray(values))

    scores, notes = {}, [f"{len(chains):,} chains. {vocabulary_note(model.vocabulary)}"]
    if model.reconstructs:
        # A document's chains lie together, so this hands each chain the latents of another document's.
        others = chains[-max(counts) :] + chains[: -max(counts)]
        scores["reconstruction"] = model.reconstructor(chains)
        scores["shuffled latents"] = model.reconstructor(chains, seen=others)
        notes.append("In reconstruction, the published measure, the encoder sees the chain that is scored.")
    else:
        notes.append(f"The preset {model.preset} has no latents to reconstruct from.")
    if model.generates:
        scores["likelihood"] = _likelihoods(model.runner, chains, sample.seed)
    else:
        notes.append(f"The preset {model.preset} has no true likelihood.")
    totals = {
        (system, metric): by_document(values)
        for metric, by in scores.items()
        for system, values in by.items()
    }
    tokens = np.array(counts) * TOKENS_PER_CHAIN
    figures = [perplexity(system, metric, values, tokens) for (system, metric), values in totals.items()]

    stored = np.array([[event.frame or "" for event in chain] for chain in chains])
    if model.has_frames and (known := by_document((stored != "").sum(1))).any():
        right = np.array([inferred.events for inferred in model.frames_many(chains)]) == stored
        figures.append(percentage("base layer", "frames inferred", by_document(right.sum(1)), known))
    predictions = [
        {
            "id": name,
            "tokens": int(tokens[number]),
            "log_probability": {": ".join(key): values[number] for key, values in totals.items()},
        }
        for number, (name, _) in enumerate(stories)
    ]
    return [Report("perplexity", str(data), figures, predictions, notes)]
