"""Every training loss, in nats per event."""

import torch
from torch import Tensor

from shem.corpus.batches import Batch
from shem.corpus.cache import NO_FRAME
from shem.nn.latents import inject, relaxed_sample
from shem.nn.layers import pick
from shem.nn.network import Network

BLANKED_SLOTS = 0.03
# Filling several events in a row leaves some neighbours unknown.
HIDDEN_EVENTS = 0.04
# The other events are predicted from both sides, which is what filling a gap needs.
LEFT_ONLY_EVENTS = 0.4
# The other chains must infer their abstract frames unaided, as all do outside training.
INJECTED_CHAINS = 0.5


def _divergence(log_posterior: Tensor, log_prior: Tensor) -> Tensor:
    return (log_posterior.clamp(min=-50).exp() * (log_posterior - log_prior)).sum(-1)


def losses(network: Network, batch: Batch, noise: torch.Generator) -> dict[str, Tensor]:
    """One term for each field of `LossWeights`. All randomness comes from `noise`."""

    def drawn(share: float, *shape: int) -> Tensor:
        return torch.rand(shape, generator=noise, device=batch.mask.device) < share

    mask, observed = batch.mask, batch.frames != NO_FRAME
    chains = len(mask)
    events = network.read(batch, blanked=drawn(BLANKED_SLOTS, *batch.words.shape))
    context = network.context_encoder(events, hidden=drawn(HIDDEN_EVENTS, *mask.shape))
    choices = network.words.choices(noise)

    logits = network.frame_logits(events, context)
    known = batch.frames.clamp(min=0)
    shown = torch.zeros_like(logits).scatter_(-1, known[..., None], observed[..., None].float())
    sample = relaxed_sample(inject(logits, shown), noise)
    frames = sample @ network.frames.table
    partial = context.hide_right(drawn(LEFT_ONLY_EVENTS, *mask.shape))
    states = network.gap_states(partial)
    base = network.rebuild_from_frames(frames, states, choices, events, partial)
    log_posterior, log_prior = logits.log_softmax(-1), network.frames.log_prior(states)

    compression = network.compression
    abstract_logits = compression.posterior(frames, mask)
    projected = compression.project(sample.detach(), mask)
    offered = (projected > 0.5)[:, None] & drawn(INJECTED_CHAINS, chains, 1, 1)
    abstract = relaxed_sample(inject(abstract_logits, offered), noise) @ compression.table
    compressed = network.rebuild_from_abstract(abstract, choices, events, context)
    log_abstract = abstract_logits.log_softmax(-1)
    # Together the H posteriors should cover the projection, frames that several events share most.
    covered = log_abstract.clamp(min=-50).exp().mean(1).log()
    last_state = compressed.states[torch.arange(chains, device=mask.device), mask.sum(1) - 1]
    topics = network.topic.across_batch(network.topic(events))

    by_event = {
        "base_rebuild": -base.log_probability,
        "abstract_rebuild": -compressed.log_probability,
        # An observed frame has no posterior to match: the prior is trained to predict it.
        "base_kl": torch.where(observed, -pick(log_prior, known), _divergence(log_posterior, log_prior)),
        "frames": -pick(log_posterior, known) * observed,
        "projection": -((projected * covered).sum(-1) / projected.sum(-1))[:, None],
        "latent_contrast": network.latent_contrast(last_state, abstract.mean(1), frames, mask),
        "event_contrast": -topics.float().log_softmax(-1).diagonal(dim1=1, dim2=2).T,
        "order": -network.order(events, context),
    }
    if network.gaps is not None:
        by_event["gaps"] = network.gaps.loss(events)
    totals = {name: (values * mask).sum() for name, values in by_event.items()}
    totals["abstract_kl"] = _divergence(log_abstract, compression.prior.log_softmax(-1)).sum()
    return {name: total / mask.sum() for name, total in totals.items()}
