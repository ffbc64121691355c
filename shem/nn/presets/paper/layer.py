"""One of the paper's two layers: an encoder, a chain of latents, and a decoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.nn.latents import relaxed_sample
from shem.nn.layers import Attention
from shem.nn.presets.paper.softmax import token_log_probability
from shem.nn.settings import Architecture

_TEMPLATES, _SAMPLES = 20, 2


class Latents(NamedTuple):
    logits: Tensor  # [B, N, F], before injection
    samples: Tensor  # [B, N, F]
    embeddings: Tensor  # [B, N, frame width]
    mask: Tensor  # [B, N]
    template: Tensor  # [B, F]


def mean_state(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


class Encoder(nn.Module):
    """A bidirectional GRU. Each row is reversed within its own length, so padding changes nothing."""

    def __init__(self, input_width: int, width: int, depth: int) -> None:
        super().__init__()
        inputs = [input_width, *[2 * width] * (depth - 1)]
        self.onward, self.back = (
            nn.ModuleList(nn.GRU(size, width, batch_first=True) for size in inputs) for _ in range(2)
        )

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        rows = torch.arange(len(mask), device=mask.device)[:, None]
        mirrored = (
            mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)
        ) % mask.shape[1]
        for onward, back in zip(self.onward, self.back, strict=True):
            states = torch.cat([onward(states)[0], back(states[rows, mirrored])[0][rows, mirrored]], dim=-1)
        return states


class Decoder(nn.Module):
    """A GRU that attends over the latents, and is fed its attention's output at the next token."""

    def __init__(self, architecture: Architecture, words: int, frames: int) -> None:
        super().__init__()
        width, frame_width = architecture.width, architecture.frame_width
        self.words = nn.Embedding(words, architecture.word_width)
        self.start = nn.Linear(frame_width, architecture.depth * width)
        inputs = [architecture.word_width + width, *[width] * (architecture.depth - 1)]
        self.cells = nn.ModuleList(nn.GRUCell(size, width) for size in inputs)
        self.attention = Attention(width, frame_width)
        self.feed = nn.Linear(frame_width, width, bias=False)
        self.output = nn.Linear(frame_width, words, bias=False)
        self.template_bias = nn.Linear(frames, words, bias=False)

    def forward(self, tokens: Tensor, latents: Latents) -> Tensor:
        """The log-probability [B, L] of each of `tokens` [B, 1 + L] but the first."""
        states = list(self.start(latents.embeddings[:, 0]).tanh().chunk(len(self.cells), dim=-1))
        feed, outputs = torch.zeros_like(states[0]), []
        for word in self.words(tokens[:, :-1]).unbind(1):
            below = torch.cat([word, feed], dim=-1)
            for depth, cell in enumerate(self.cells):
                below = states[depth] = cell(below, states[depth])
            outputs.append(self.attention(below[:, None], latents.embeddings, latents.mask))
            feed = self.feed(outputs[-1][:, 0])
        bias = self.template_bias(latents.template)
        return token_log_probability(torch.cat(outputs, dim=1), self.output.weight, bias, tokens[:, 1:])


class Layer(nn.Module):
    def __init__(
        self, architecture: Architecture, input_width: int, latents: int, frames: int, words: int
    ) -> None:
        super().__init__()
        width, frame_width = 2 * architecture.width, architecture.frame_width
        self.encoder = Encoder(input_width, architecture.width, architecture.depth)
        self.templates = nn.Linear(width, _TEMPLATES)
        self.template_frames = nn.Linear(_TEMPLATES, frames, bias=False)
        queries = [width, *[frame_width] * (latents - 1)]
        self.attention = nn.ModuleList(Attention(query, width) for query in queries)
        self.logits = nn.ModuleList(nn.Linear(width, frames, bias=False) for _ in queries)
        self.table = nn.Parameter(torch.randn(frames, frame_width))
        self.decoder = Decoder(architecture, words, frames)

    def infer(
        self, inputs: Tensor, visible: Tensor, shown: Tensor, mask: Tensor, noise: torch.Generator | None
    ) -> Latents:
        """N latents, each queried by the one before. Those past the last with weights of its own use its.

        Where `shown` [B, N, F] marks any frame, the logits γ are replaced by ‖γ‖ · shown.
        """
        states = self.encoder(inputs, visible)
        query, found = mean_state(states, visible), []
        template = self.template_frames(self.templates(query).softmax(-1)).tanh()
        for number, marks in enumerate(shown.unbind(1)):
            own = min(number, len(self.logits) - 1)
            logits = self.logits[own](self.attention[own](query[:, None], states, visible)[:, 0])
            logits = (logits + template).float()
            injected = (logits.norm(dim=-1, keepdim=True) * marks).where(marks.any(-1, keepdim=True), logits)
            sample = relaxed_sample(injected.expand(_SAMPLES, -1, -1), noise).mean(0)
            query = functional.linear(sample, self.table.T)
            found.append((logits, sample, query))
        logits, samples, embeddings = (torch.stack(field, dim=1) for field in zip(*found, strict=True))
        return Latents(logits, samples, embeddings, mask, template)
