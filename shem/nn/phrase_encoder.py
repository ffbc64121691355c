"""The event encoder in the package: a very small BERT that reads an event as a phrase.

It runs without transformers and without padding. `save` writes the same network in stock modules.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.batches import Speller
from shem.nn.layers import WideLinear
from shem.nn.settings import Section

MAX_TOKENS = 32
_NORM_EPSILON = 1e-5
_BERT_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "norm": "output.LayerNorm",
}


class PhraseArchitecture(Section):
    word_width: int
    width: int
    inner_width: int
    depth: int
    heads: int


class _Layer(nn.Module):
    def __init__(self, architecture: PhraseArchitecture) -> None:
        super().__init__()
        width, self.heads = architecture.width, architecture.heads
        self.query, self.key, self.value, self.attended = (WideLinear(width, width) for _ in range(4))
        self.up = WideLinear(width, architecture.inner_width)
        self.down = WideLinear(architecture.inner_width, width)
        self.attention_norm, self.norm = (nn.LayerNorm(width, _NORM_EPSILON) for _ in range(2))

    def forward(self, states: Tensor, shapes: Sequence[tuple[int, int]]) -> Tensor:
        """`states` [tokens, D] has runs of phrases of one length, each run's shape being in `shapes`."""
        sizes = [count * length for count, length in shapes]
        runs = zip(*(layer(states).split(sizes) for layer in (self.query, self.key, self.value)), strict=True)
        attended = []
        for shape, run in zip(shapes, runs, strict=True):
            query, key, value = (part.view(*shape, self.heads, -1).transpose(1, 2) for part in run)
            # For so few tokens this is faster than torch's fused attention.
            mixed = (query @ key.mT * query.shape[-1] ** -0.5).softmax(-1) @ value
            attended.append(mixed.transpose(1, 2).reshape(-1, states.shape[1]))
        states = self.attention_norm(states + self.attended(torch.cat(attended)))
        return self.norm(states + self.down(self.up(states).relu_()))


class PhraseEncoder(nn.Module):
    def __init__(self, architecture: PhraseArchitecture, subwords: list[str]) -> None:
        super().__init__()
        self.architecture, self.subwords, self.width = architecture, subwords, architecture.width
        self.words: nn.Module = nn.Embedding.from_pretrained(
            torch.zeros(len(subwords), architecture.word_width)
        )
        self.widen = WideLinear(architecture.word_width, architecture.width, bias=False)
        self.positions = nn.Embedding(MAX_TOKENS, architecture.width)
        self.norm = nn.LayerNorm(architecture.width, _NORM_EPSILON)
        self.layers = nn.ModuleList(_Layer(architecture) for _ in range(architecture.depth))
        self.output = WideLinear(architecture.width, architecture.width)
        self._speller = Speller(subwords)

    def forward(self, texts: Sequence[str]) -> Tensor:
        """A unit row for each text. One that has no token is read as an unknown one."""
        rows = [
            [*chain.from_iterable(map(self._speller.__getitem__, text.split()))][:MAX_TOKENS]
            for text in texts
        ]
        rows = [row or [self.subwords.index("[UNK]")] for row in rows]
        lengths = np.fromiter(map(len, rows), np.int64)
        order = lengths.argsort(kind="stable")
        shapes = [(int(count), length) for length, count in enumerate(np.bincount(lengths)) if count]
        tokens = np.fromiter(chain.from_iterable(rows[number] for number in order), np.int64)
        places = np.concatenate([np.tile(np.arange(length), count) for count, length in shapes])
        ids, positions, back = (
            torch.from_numpy(a).to(self.norm.weight.device) for a in (tokens, places, order.argsort())
        )

        states = self.norm(self.widen(self.words(ids)) + self.positions(positions))
        for layer in self.layers:
            states = layer(states, shapes)
        runs = states.split([count * length for count, length in shapes])
        pooled = torch.cat([run.view(*shape, -1).mean(1) for run, shape in zip(runs, shapes, strict=True)])
        return functional.normalize(self.output(pooled).float(), dim=-1)[back]

    def _bert_weights(self) -> dict[str, Tensor]:
        every_word = torch.arange(len(self.subwords), device=self.norm.weight.device)
        weights = {
            "embeddings.word_embeddings.weight": self.widen(self.words(every_word)),
            "embeddings.position_embeddings.weight": self.positions.weight,
            "embeddings.token_type_embeddings.weight": torch.zeros(1, self.width),
            "embeddings.LayerNorm.weight": self.norm.weight,
            "embeddings.LayerNorm.bias": self.norm.bias,
            "pooler.dense.weight": torch.zeros(self.width, self.width),
            "pooler.dense.bias": torch.zeros(self.width),
        }
        for name, values in self.layers.state_dict().items():
            number, part, kind = name.split(".")
            weights[f"encoder.layer.{number}.{_BERT_NAMES[part]}.{kind}"] = values
        return weights

    @torch.no_grad()
    def save(self, folder: Path) -> None:
        """As a folder that `SentenceTransformer` loads."""
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer
        from transformers import BertConfig, BertModel, PreTrainedTokenizerFast
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        size = self.architecture
        config = {
            "vocab_size": len(self.subwords),
            "hidden_size": size.width,
            "intermediate_size": size.inner_width,
            "num_hidden_layers": size.depth,
            "num_attention_heads": size.heads,
            "hidden_act": "relu",
            "max_position_embeddings": MAX_TOKENS,
            "type_vocab_size": 1,
            "layer_norm_eps": _NORM_EPSILON,
        }
        bert = BertModel(BertConfig.from_dict(config))
        bert.load_state_dict(self._bert_weights())
        tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=self._speller.tokenizer, pad_token="[PAD]", model_max_length=MAX_TOKENS
        )
        output = Dense(size.width, size.width, activation_function=nn.Identity())
        output.linear.load_state_dict(self.output.state_dict())
        with TemporaryDirectory() as scratch:
            bert.save_pretrained(scratch)
            tokenizer.save_pretrained(scratch)
            modules = [Transformer(scratch), Pooling(size.width), output, Normalize()]
            SentenceTransformer(modules=modules, device="cpu").save(str(folder), create_model_card=False)
