"""Bayesian surprise (Kumar et al. 2023) and its controls, from any causal language model."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from scipy.signal import lfilter
from torch import Tensor

from shem.errors import ShemError
from shem.files.reading import StrPath
from shem.nn.backbone import loading
from shem.nn.runtime import require_device
from shem.segmentation.method import Method, Signal, relative_signal
from shem.segmentation.stream import Stream


@lru_cache(maxsize=1)
def _load(name: str, device: str) -> tuple[Any, Any]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    require_device(device)
    with loading(name, "Name a causal language model, such as openai-community/gpt2."):
        network: Any = AutoModelForCausalLM.from_pretrained(name, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    # BERT loads too, but would see the words that it is meant to predict.
    if not getattr(network.config, "is_decoder", True) and "bert" in network.config.model_type:
        raise ShemError(
            f"{name} reads in both directions. Choose a causal model, such as openai-community/gpt2."
        )
    return tokenizer, network.to(device).eval()


def transient(values: np.ndarray, rate: float) -> np.ndarray:
    """Each value over the running mean of those before it, which starts at the mean of them all."""
    running, _ = lfilter([0, rate], [1, rate - 1], values, zi=[values.mean()])
    return values / np.maximum(running, 1e-9)


class BayesianSurprise(Method):
    """A unit's signal is the mean over its first `words` words, or over all if that is 0."""

    language_model: StrPath = "openai-community/gpt2"
    measure: Literal["bayesian", "surprisal", "entropy"] = "bayesian"
    rate: float = Field(0.05, ge=0, lt=1)
    words: int = Field(1, ge=0)
    context: int = Field(1024, ge=8)
    device: str = "cpu"

    def _measured(self, logits: Tensor, tokens: Tensor) -> Tensor:
        """`logits[n]` follows `tokens[n]`. There is a value for each token but the first."""
        after = logits.float().log_softmax(-1).clamp(min=-1e4)
        if self.measure == "surprisal":
            return -after[:-1].gather(1, tokens[1:, None])[:, 0] / np.log(2)
        if self.measure == "entropy":
            return -(after[:-1].exp() * after[:-1]).sum(1)
        # The change of belief is put down to the token that causes it.
        return (after[1:].exp() * (after[1:] - after[:-1])).sum(1)

    def _by_token(self, network: Any, tokens: Tensor) -> Iterator[Tensor]:
        """Windows overlap, so that a token has at least half a window before it."""
        width = min(self.context, getattr(network.config, "max_position_embeddings", None) or self.context)
        done = 1
        while done < len(tokens):
            start = max(0, done - width // 2)
            window = tokens[start : start + width]
            with torch.inference_mode():
                logits = network(window[None]).logits[0]
                yield self._measured(logits[done - start - 1 :], window[done - start - 1 :]).cpu()
            done = start + len(window)

    def by_word(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Each word's offset in the text, and its signal: its tokens' sum, or for entropy their mean."""
        tokenizer, network = _load(str(self.language_model), self.device)
        words = list(re.finditer(r"\S+", text))
        # Without line breaks, which would give paragraphs away.
        plain, ends = " ".join(word[0] for word in words), np.cumsum([len(word[0]) + 1 for word in words])
        encoded = tokenizer(plain, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        if not encoded["input_ids"]:
            return np.array([word.start() for word in words], int), np.zeros(len(words))
        opening = tokenizer.bos_token_id, tokenizer.eos_token_id, encoded["input_ids"][0]
        tokens = [next(token for token in opening if token is not None), *encoded["input_ids"]]
        values = torch.cat(list(self._by_token(network, torch.tensor(tokens, device=self.device)))).numpy()
        owners = np.searchsorted(ends, [end for _, end in encoded["offset_mapping"]], side="right")
        totals = np.bincount(owners, values, len(words))
        if self.measure == "entropy":
            totals = totals / np.bincount(owners, minlength=len(words)).clip(1)
        return np.array([word.start() for word in words]), transient(
            totals, self.rate
        ) if self.rate else totals

    def by_unit(self, stream: Stream, offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
        units = stream.units_at(offsets)
        kept = np.arange(len(units)) - np.searchsorted(units, units) < (self.words or len(units))
        counts = np.bincount(units[kept], minlength=len(stream))
        return np.bincount(units[kept], values[kept], len(stream)) / counts.clip(1)

    def score(self, stream: Stream) -> Signal:
        return relative_signal(self.by_unit(stream, *self.by_word(stream.text or "")))
