"""SHEM's published embedding model: one BART reads and rebuilds the chain for both latent layers."""

import math
from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.batches import Batch
from shem.corpus.vocabulary import Vocabulary
from shem.errors import ShemError
from shem.events import SLOTS
from shem.nn.backbone import loading
from shem.nn.coherence import LatentContrast
from shem.nn.latents import (
    CompressionLayer,
    FrameLayer,
    divergence,
    inject,
    published_frame_losses,
    relaxed_sample,
)
from shem.nn.settings import Architecture

_VERB_DROPOUT = 0.7
_TOKENS_A_WORD = 6


class Tokens(NamedTuple):
    """B chains of L tokens."""

    ids: Tensor  # [B, L]
    mask: Tensor  # [B, L]
    is_verb: Tensor  # [B, L]
    owners: Tensor  # [B, T, L], each event's share in each token


class Bart(nn.Module):
    def __init__(self, source: str) -> None:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        super().__init__()
        with loading(source):
            self.model = AutoModelForSeq2SeqLM.from_pretrained(source).float()
            self.tokenizer = AutoTokenizer.from_pretrained(source)
        if self.model.config.model_type != "bart":
            raise ShemError(f"The bart preset needs a BART, such as facebook/bart-base. {source} is not one.")
        self.width = self.model.config.d_model

    def tokens(self, batch: Batch) -> Tokens:
        """Each event is its verb, subject, object and modifier, and a full stop."""
        config, rows = self.model.config, []
        for chain in batch.chains():
            row = [(config.bos_token_id, -1, False)]
            for at, event in enumerate(chain):
                words = [getattr(event, slot) for slot in SLOTS]
                words[0] = "not " * event.negated + event.verb
                for slot, word in enumerate(words):
                    ids = self.tokenizer.encode(f" {word.lower()}", add_special_tokens=False) if word else []
                    row += [(token, at, slot == 0) for token in ids[:_TOKENS_A_WORD]]
                row.append((self.tokenizer.convert_tokens_to_ids("."), -1, False))
            rows.append([*row, (config.eos_token_id, -1, False)])
        padding = [(config.pad_token_id, -1, False)] * max(map(len, rows))
        table = torch.tensor([row + padding[len(row) :] for row in rows], device=batch.mask.device)
        ids, events, is_verb = table.unbind(-1)
        owned = events[:, None] == torch.arange(batch.mask.shape[1], device=ids.device)[:, None]
        return Tokens(
            ids, ids != config.pad_token_id, is_verb.bool(), owned / owned.sum(-1, True).clamp(min=1)
        )

    def encode(self, tokens: Tokens) -> Tensor:
        states = self.model.get_encoder()(tokens.ids, attention_mask=tokens.mask).last_hidden_state
        dropped = functional.dropout(states, _VERB_DROPOUT, self.training)
        return dropped.where(tokens.is_verb[..., None], states)

    def decode(self, tokens: Tokens, states: Tensor, latents: Tensor, present: Tensor) -> Tensor:
        """[B, L, D], attending over the `present` latents and the encoder's states."""
        return self.model.get_decoder()(
            self.model.prepare_decoder_input_ids_from_labels(tokens.ids),
            encoder_hidden_states=torch.cat([latents.tanh(), states], 1),
            encoder_attention_mask=torch.cat([present, tokens.mask], 1),
            use_cache=False,
        ).last_hidden_state

    def token_loss(self, tokens: Tokens, decoded: Tensor) -> Tensor:
        return functional.cross_entropy(
            self.model.lm_head(decoded[tokens.mask]).float(), tokens.ids[tokens.mask]
        )

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def _last(tokens: Tokens, decoded: Tensor) -> Tensor:
    return decoded[torch.arange(len(decoded)), tokens.mask.sum(1) - 1]


class BartNetwork(nn.Module):
    preset = "bart"

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary, backbone: Bart) -> None:
        super().__init__()
        architecture = architecture.model_copy(update={"width": backbone.width})
        self.architecture, self.backbone = architecture, backbone
        self.frames = FrameLayer(architecture, len(vocabulary.frames))
        self.compression = CompressionLayer(architecture, vocabulary)
        self.latent_contrast = LatentContrast(architecture, backbone.width)

    def _frame_logits(self, tokens: Tokens, states: Tensor) -> Tensor:
        whole_chain = (tokens.mask / tokens.mask.sum(1, keepdim=True))[:, None] @ states
        return self.frames.posterior(tokens.owners @ states, whole_chain)

    def _compress(
        self, tokens: Tokens, mask: Tensor, projected: Tensor, noise: torch.Generator | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The second reading: abstract logits, their frames' embeddings, and the decoder's states."""
        states = self.backbone.encode(tokens)
        logits = self.compression.posterior(tokens.owners @ states, mask)
        abstract = relaxed_sample(inject(logits, (projected > 0.5)[:, None]), noise) @ self.compression.table
        present = torch.ones_like(abstract[..., 0], dtype=torch.bool)
        return logits, abstract, self.backbone.decode(tokens, states, abstract, present)

    def embed(self, batch: Batch) -> Tensor:
        """[B, D]: the decoder's last state joined to the abstract frame."""
        tokens = self.backbone.tokens(batch)
        sample = relaxed_sample(self._frame_logits(tokens, self.backbone.encode(tokens)), None)
        _, abstract, decoded = self._compress(
            tokens, batch.mask, self.compression.projection(sample, batch.mask), None
        )
        return self.latent_contrast.joined(_last(tokens, decoded), abstract.mean(1))

    def losses(self, batch: Batch, noise: torch.Generator, wanted: Set[str]) -> dict[str, Tensor]:
        """In the published units: a mean over tokens, sums over a chain's latents, and uniform priors."""
        tokens, mask = self.backbone.tokens(batch), batch.mask
        states = self.backbone.encode(tokens)
        logits = self._frame_logits(tokens, states)
        inferred = self.frames.infer(logits, batch.frames, noise)
        base = self.backbone.decode(tokens, states, inferred.embeddings, mask)
        projected = self.compression.projection(inferred.sample.detach(), mask)
        abstract_logits, abstract, decoded = self._compress(tokens, mask, projected, noise)
        log_abstract = abstract_logits.log_softmax(-1)

        contrast = self.latent_contrast(
            _last(tokens, decoded), abstract.mean(1), inferred.embeddings, mask, _last(tokens, base)
        )
        by_chain = {
            "abstract_kl": divergence(log_abstract, -math.log(log_abstract.shape[-1])),
            "projection": self.compression.cross_entropy(log_abstract, projected),
        }
        return {
            **published_frame_losses(logits, batch),
            **{name: values.sum() / len(mask) for name, values in by_chain.items()},
            "base_rebuild": self.backbone.token_loss(tokens, base),
            "abstract_rebuild": self.backbone.token_loss(tokens, decoded),
            "latent_contrast": (contrast * mask).sum() / mask.sum(),
        }
