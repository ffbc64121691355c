"""The base layer as a generative model, with full softmaxes and the frame summed out.

A frame only shifts the verb's logits, so the sum over every frame is one matrix product.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from shem.corpus.vocabulary import OBJECT, SUBJECT, VERB
from shem.nn.encoders import Context, Events
from shem.nn.layers import wide_linear
from shem.nn.presets.language_model import LanguageModel

# Weights this far below a row's largest add nothing, and their products would be subnormal.
_FLOOR = -35.0


def _weights(logits: Tensor) -> Tensor:
    return (logits - logits.amax(-1, keepdim=True)).clamp_(min=_FLOOR).exp_()


class Verbs(NamedTuple):
    """For N places: p(verb v | frame f) = by_place[v] * by_frame[f, v] / totals[f]."""

    log_prior: Tensor  # [N, F]
    by_place: Tensor  # [N, V]
    totals: Tensor  # [N, F]


class Likelihood:
    """Holds the output tables of a network whose weights no longer change."""

    @torch.no_grad()
    def __init__(self, network: LanguageModel) -> None:
        self.network = network
        self.choices = network.words.choices()
        # Spare columns for the words that may be copied, so that a search need not join two large tables.
        spare = network.base_decoder.parts[-1]
        self.with_sources = {slot: self.choices[slot].padded(spare) for slot in (SUBJECT, OBJECT)}
        self._by_frame = _weights(network.evoked() @ self.choices[VERB].vectors.T)

    def verbs(self, states: Tensor, context: Context) -> Verbs:
        query = self.network.base_decoder.query(VERB, states, context)
        by_place = _weights(self.choices[VERB].logits(query.words))
        return Verbs(self.network.log_prior(states), by_place, wide_linear(by_place, self._by_frame))

    def of_every_verb(self, verbs: Verbs) -> Tensor:
        """log p(verb) [N, V]."""
        shares = verbs.log_prior.clamp(min=_FLOOR).exp() / verbs.totals
        return (shares @ self._by_frame).log() + verbs.by_place.log()

    def with_one_frame(self, verbs: Verbs, frame: int) -> Tensor:
        """log p(frame, verb) [N, V]."""
        share = verbs.log_prior[:, frame] - verbs.totals[:, frame].log()
        return verbs.by_place.log() + self._by_frame[frame].log() + share[:, None]

    def with_each_frame(self, verbs: Verbs, classes: Tensor) -> Tensor:
        """log p(frame, verb) [N, K, F] for the verbs `classes` [N, K]."""
        weights = verbs.by_place.gather(1, classes)[..., None] * self._by_frame.T[classes]
        return weights.log() + (verbs.log_prior - verbs.totals.log())[:, None]

    def joint(self, events: Events, context: Context) -> Tensor:
        """log p(frame, event | context) [N, F] for N events, given with one leading dimension."""
        states = self.network.gap_states(context)
        verb = self.with_each_frame(self.verbs(states, context), events.classes[:, VERB, None])[:, 0]
        rest = self.network.base_decoder.after_verb(states, self.choices, events, context)
        return verb + (rest.log_probability + events.spelling[:, VERB])[:, None]

    def __call__(self, events: Events, context: Context) -> Tensor:
        """log p(event | context) [N]."""
        return self.joint(events, context).logsumexp(-1)
