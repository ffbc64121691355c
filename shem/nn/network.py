"""The parts, assembled."""

from collections.abc import Sequence
from itertools import chain

from torch import Tensor, nn

from shem.corpus.batches import Batch
from shem.corpus.vocabulary import Vocabulary
from shem.nn.backbone import Backbone
from shem.nn.coherence import LatentContrast, OrderScorer, TopicScorer
from shem.nn.decoder import EventDecoder, Rebuilt
from shem.nn.encoders import Context, ContextEncoder, EventEncoder, Events
from shem.nn.gap_scorer import GapScorer
from shem.nn.latents import CompressionLayer, GenerativeFrameLayer
from shem.nn.layers import FeedForward
from shem.nn.settings import Architecture
from shem.nn.word_lists import Choices
from shem.nn.words import Subwords, WordVectors


class Network(nn.Module):
    """SHEM's `base` network, as docs/model.md describes it."""

    preset = "base"

    def __init__(
        self,
        architecture: Architecture,
        vocabulary: Vocabulary,
        subwords: Subwords,
        backbone: Backbone | None = None,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.words = WordVectors(vocabulary, subwords, architecture.output_width)
        self.event_encoder = EventEncoder(architecture, self.words.width)
        self.context_encoder = ContextEncoder(architecture)
        self.join_sides = FeedForward(architecture.width, architecture.depth)
        self.frames = GenerativeFrameLayer(architecture, len(vocabulary.frames))
        self.base_decoder = EventDecoder(architecture)
        self.compression = CompressionLayer(architecture, vocabulary)
        self.abstract_decoder = EventDecoder(architecture)
        self.latent_contrast = LatentContrast(architecture, architecture.width // 4)
        self.topic = TopicScorer(architecture)
        self.order = OrderScorer(architecture)
        self.gaps = GapScorer(architecture) if architecture.finds_gaps else None
        self.backbone = backbone
        if backbone is not None:
            self.from_backbone = nn.Linear(backbone.width, architecture.width)

    def _read_phrases(self, batch: Batch, blanked: Tensor | None) -> Tensor | None:
        if self.backbone is None:
            return None
        texts = list(chain.from_iterable(batch.phrases(blanked)))
        vectors = self.from_backbone(self.backbone(texts) * self.backbone.width**0.5)
        return vectors.new_zeros(*batch.mask.shape, vectors.shape[-1]).index_put((batch.mask,), vectors)

    def read(self, batch: Batch, blanked: Tensor | None = None) -> Events:
        return self.event_encoder(batch, self.words, blanked, self._read_phrases(batch, blanked))

    def frame_logits(self, events: Events, context: Context) -> Tensor:
        return self.frames.posterior(events.vectors, context.left + context.right)

    def abstract_frames(self, frames: Tensor, mask: Tensor) -> Tensor:
        """The likeliest abstract frames [B, H] above the frames [B, T], all by number."""
        return self.compression.posterior(self.frames.table[frames], mask).argmax(-1)

    def gap_states(self, context: Context) -> Tensor:
        """[..., D]: what the prior and the base decoder know of each event's place."""
        return self.join_sides(context.left + context.right)

    def rebuild_from_frames(
        self, frames: Tensor, states: Tensor, choices: Sequence[Choices], events: Events, context: Context
    ) -> Rebuilt:
        """The base decoder, given frame embeddings [B, T, D] and `gap_states`."""
        return self.base_decoder(states, choices, events, context, self.frames.evoke(frames))

    def rebuild_from_abstract(
        self, abstract: Tensor, choices: Sequence[Choices], events: Events, context: Context
    ) -> Rebuilt:
        """The second decoder, given abstract frame embeddings [B, H, D] and the events so far."""
        states = context.left + self.compression.summary(abstract.flatten(1))[:, None]
        return self.abstract_decoder(states, choices, events, context.hide_right())
