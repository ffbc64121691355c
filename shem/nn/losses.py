"""The losses of the `base` preset, in nats per event."""

import torch
from torch import Tensor

from shem.corpus.batches import Batch
from shem.nn.latents import divergence, inject, relaxed_sample
from shem.nn.layers import pick
from shem.nn.network import Network

BLANKED_SLOTS = 0.03
# Filling several events in a row leaves some neighbours unknown.
HIDDEN_EVENTS = 0.04
# The other events are predicted from both sides, which is what filling a gap needs.
LEFT_ONLY_EVENTS = 0.4
# The other chains must infer their abstract frames unaided, as all do outside training.
INJECTED_CHAINS = 0.5


def base_losses(network: Network, batch: Batch, noise: torch.Generator) -> dict[str, Tensor]:
    def drawn(share: float, *shape: int) -> Tensor:
        return torch.rand(shape, generator=noise, device=batch.mask.device) < share

    mask, chains = batch.mask, len(batch.mask)
    events = network.read(batch, blanked=drawn(BLANKED_SLOTS, *batch.words.shape))
    context = network.context_encoder(events, hidden=drawn(HIDDEN_EVENTS, *mask.shape))
    choices = network.words.choices(noise)

    logits = network.frame_logits(events, context)
    sample, frames, observed, cross_entropy = network.frames.infer(logits, batch.frames, noise)
    partial = context.hide_right(drawn(LEFT_ONLY_EVENTS, *mask.shape))
    states = network.gap_states(partial)
    base = network.rebuild_from_frames(frames, states, choices, events, partial)
    log_prior = network.frames.log_prior(states)
    unexpected = -pick(log_prior, batch.frames.clamp(min=0))

    compression = network.compression
    abstract_logits = compression.posterior(frames, mask)
    projected = compression.project(sample.detach(), mask)
    offered = (projected > 0.5)[:, None] & drawn(INJECTED_CHAINS, chains, 1, 1)
    abstract = relaxed_sample(inject(abstract_logits, offered), noise) @ compression.table
    compressed = network.rebuild_from_abstract(abstract, choices, events, context)
    log_abstract = abstract_logits.log_softmax(-1)
    last_state = compressed.states[torch.arange(chains, device=mask.device), mask.sum(1) - 1]
    topics = network.topic.across_batch(network.topic(events))

    by_event = {
        "base_rebuild": -base.log_probability,
        "abstract_rebuild": -compressed.log_probability,
        # An observed frame has no posterior to match: the prior is trained to predict it.
        "base_kl": torch.where(observed, unexpected, divergence(logits.log_softmax(-1), log_prior)),
        "frames": cross_entropy,
        "projection": compression.cross_entropy(log_abstract, projected),
        "latent_contrast": network.latent_contrast(last_state, abstract.mean(1), frames, mask),
        "event_contrast": -topics.float().log_softmax(-1).diagonal(dim1=1, dim2=2).T,
        "order": -network.order(events, context),
    }
    if network.gaps is not None:
        by_event["gaps"] = network.gaps.loss(events)
    totals = {name: (values * mask).sum() for name, values in by_event.items()}
    totals["abstract_kl"] = divergence(log_abstract, compression.prior.log_softmax(-1)).sum()
    return {name: total / mask.sum() for name, total in totals.items()}
