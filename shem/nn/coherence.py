"""Contrastive scores: whether events belong together, and whether they are in order."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.vocabulary import OBJECT
from shem.nn.encoders import PARTICIPANTS, Context, Events
from shem.nn.layers import IMPOSSIBLE, FeedForward, constant, head, neighbours
from shem.nn.settings import Architecture

TEMPERATURE = 0.1
_CONTRASTED_CHAINS = 16
# Unrelated words have cosines near 0, related ones near 0.4, a name and its short form near 0.7.
MATCH_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)


def match_levels(cosines: Tensor) -> Tensor:
    """[...] to [..., levels]: how far each cosine is past each level, up to the next."""
    return ((cosines[..., None] - constant(MATCH_LEVELS, cosines.device).to(cosines.dtype)) * 5).clamp(0, 1)


class Topics(NamedTuple):
    """What `TopicScorer` keeps of each event. Every field starts [B, T], and is zero at padding."""

    embeddings: Tensor  # [D], unit length
    participants: Tensor  # [2, pretrained width]
    match_weights: Tensor  # [2, levels]: what it would mean to meet each participant again


class TopicScorer(nn.Module):
    """Log-odds that an event comes from the same story as a set of events.

    It adds the cosine of their embeddings to a reward for each participant's best match in the set,
    which recognises names that training never saw.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.embedding = head(architecture.width, architecture.width, 2 * architecture.width)
        self.direct = nn.Linear(architecture.width, architecture.width, bias=False)
        self.match_weights = head(architecture.width, len(MATCH_LEVELS), 32)
        self.mix = FeedForward(architecture.width, 1)

    def _of_set(self, summed: Tensor) -> Tensor:
        """A unit vector for a set of any size, from the sum of its embeddings."""
        scaled = functional.normalize(summed, dim=-1) * summed.shape[-1] ** 0.5
        return functional.normalize(self.mix(scaled).float(), dim=-1)

    def forward(self, events: Events) -> Topics:
        embeddings = self.embedding(events.vectors) + self.direct(events.vectors)
        weights = self.match_weights(events.slots[:, :, PARTICIPANTS]).float()
        mask = events.mask[..., None]
        unit = functional.normalize(embeddings.float(), dim=-1)
        return Topics(unit * mask, events.pretrained[:, :, PARTICIPANTS], weights * mask[..., None])

    def paired(self, queries: Topics, sets: Topics) -> Tensor:
        """[B, T]: each event of `queries` against the whole of the same row of `sets`."""
        pooled = self._of_set(sets.embeddings.sum(1))
        best = torch.einsum("btrw,bsqw->btrsq", queries.participants, sets.participants).amax((3, 4))
        matches = (match_levels(best) * queries.match_weights).sum((2, 3))
        return (queries.embeddings * pooled[:, None]).sum(-1) / TEMPERATURE + matches

    def across_batch(self, topics: Topics) -> Tensor:
        """[T, B, B]: `paired` for event t of every chain against every chain less its event t."""
        chains, length = topics.embeddings.shape[:2]
        rest = self._of_set(topics.embeddings.sum(1, keepdim=True) - topics.embeddings)
        # Chains come last, so that each maximum runs over whole rows.
        words = topics.participants.permute(1, 2, 0, 3).flatten(0, 2)
        cosines = (words @ words.T).view(length, 2, chains, length, 2, chains)
        cosines.diagonal(dim1=0, dim2=3).zero_()
        levels = match_levels(cosines.flatten(3, 4).amax(3))
        matches = torch.einsum("trbcl,btrl->tbc", levels, topics.match_weights)
        return torch.einsum("btd,ctd->tbc", topics.embeddings, rest) / TEMPERATURE + matches


class OrderScorer(nn.Module):
    """Which of the next few events comes first, given those before them."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.offsets = range(architecture.reach)
        hidden = architecture.width // 2
        self.history = nn.Linear(architecture.width, hidden)
        self.event = head(architecture.width, hidden)
        self.matches = nn.Linear(9 * len(MATCH_LEVELS), hidden, bias=False)
        self.score = nn.Linear(hidden, 1, bias=False)

    def forward(self, events: Events, context: Context) -> Tensor:
        """[B, T]: how much likelier than chance it is that each event is the one to come there."""
        words = events.pretrained[:, :, : OBJECT + 1]
        previous = neighbours(words, [-1]).squeeze(2)
        cosines = torch.einsum("btrw,btosw->btors", previous, neighbours(words, self.offsets))
        hidden = (
            self.history(context.left)[:, :, None]
            + neighbours(self.event(events.vectors), self.offsets)
            + self.matches(match_levels(cosines).flatten(3))
        )
        options = neighbours(events.mask, self.offsets)
        logits = self.score(hidden.relu()).squeeze(-1).float().masked_fill(~options, IMPOSSIBLE)
        return (logits.log_softmax(-1)[..., 0] + options.sum(-1).clamp(min=1).log()) * events.mask


class LatentContrast(nn.Module):
    """SHEM's InfoNCE, which pulls a chain's abstract frames towards each of its base frames."""

    def __init__(self, architecture: Architecture, size: int) -> None:
        super().__init__()
        self.state = nn.Linear(architecture.width, size)
        self.frame = nn.Linear(architecture.width, size, bias=False)

    def joined(self, last_state: Tensor, frame: Tensor) -> Tensor:
        return functional.normalize((self.state(last_state) + self.frame(frame)).tanh(), dim=-1)

    def forward(
        self,
        last_state: Tensor,
        abstract: Tensor,
        frames: Tensor,
        mask: Tensor,
        own_states: Tensor | None = None,
    ) -> Tensor:
        """The loss [B, T], from [B, D], [B, D] and [B, T, D].

        As published, each chain's frames are joined to its `own_states` [B, D], and the state alone gives
        the answer away. Without those, all are joined to the anchor's state, so the frames must learn.
        """
        own = torch.arange(len(mask), device=mask.device)
        rivals = (own[:, None] + own[:_CONTRASTED_CHAINS]) % len(mask)
        states = self.state(last_state)[:, None] if own_states is None else self.state(own_states)[rivals]
        offered = self.frame(frames).index_select(0, rivals.flatten()).unflatten(0, rivals.shape)
        anchor, joined = self.joined(last_state, abstract), (states[:, :, None] + offered).tanh()
        cosines = torch.einsum("bd,bctd->bct", anchor, joined).float() / joined.norm(dim=-1).clamp(min=1e-6)
        return -(cosines / TEMPERATURE).masked_fill(~mask[rivals], IMPOSSIBLE).log_softmax(1)[:, 0]
