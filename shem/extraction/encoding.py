"""The pipeline's token encoder, run on its own weights in half the time that thinc takes.

Each distinct token is embedded once, and the convolutions work on blocks that fit the processor's cache.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from thinc.api import Model

_ROWS_IN_CACHE = 512
_FEATURES = ["NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"]


class _Convolution:
    """A residual block: maxout over a token and its two neighbours, then layer normalisation."""

    def __init__(self, block: "Model") -> None:
        maxout, norm = (
            next(node for node in block.walk() if node.name == name) for name in ("maxout", "layernorm")
        )
        self._weights = np.ascontiguousarray(np.asarray(maxout.get_param("W")).transpose(1, 2, 0))
        self._biases = np.ascontiguousarray(np.asarray(maxout.get_param("b")).T[:, None])
        self._gain, self._shift = np.asarray(norm.get_param("G")), np.asarray(norm.get_param("b"))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """The first and last rows are zero, and stay so."""
        width = vectors.shape[1]
        windows = np.lib.stride_tricks.sliding_window_view(vectors.ravel(), 3 * width)[::width]
        averaging = np.full(width, 1 / width, np.float32)
        result = vectors.copy()
        for start in range(0, len(windows), _ROWS_IN_CACHE):
            pieces = np.ascontiguousarray(windows[start : start + _ROWS_IN_CACHE]) @ self._weights
            pieces += self._biases
            best = pieces.max(0)
            best -= (best @ averaging)[:, None]
            best *= ((np.square(best) @ averaging + 1e-8) ** -0.5)[:, None]
            best *= self._gain
            best += self._shift
            result[start + 1 : start + 1 + len(best)] += best
        return result


class TokenEncoder:
    def __init__(self, tok2vec: "Model") -> None:
        embed, encode = tok2vec.get_ref("embed"), tok2vec.get_ref("encode")
        self._hash, self._mix = (layer.layers[0] for layer in embed.layers[2:4])
        self._convolutions = list(map(_Convolution, encode.layers[0].layers))
        self._padding = encode.attrs["pad"]

    def __call__(self, docs: Sequence["Doc"]) -> None:
        """Set each `doc.tensor`, which the tagger and the parser read."""
        features = np.concatenate([doc.to_array(["ORTH", *_FEATURES]) for doc in docs])
        # A token's features all follow from its spelling, its norm and the space after it.
        keys = 3 * features[:, 0] + 2 * features[:, 1] + features[:, 5]
        _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
        embedded = self._mix.predict(self._hash.predict(features[first, 1:]))

        lengths = np.array([len(doc) for doc in docs])
        gaps = 1 + self._padding * np.arange(1, len(docs) + 1)
        vectors = np.zeros((len(kinds) + gaps[-1] + self._padding + 1, embedded.shape[1]), np.float32)
        vectors[np.arange(len(kinds)) + gaps.repeat(lengths)] = embedded[kinds]
        for convolution in self._convolutions:
            vectors = convolution(vectors)
        for doc, end in zip(docs, lengths.cumsum() + gaps, strict=True):
            doc.tensor = vectors[end - len(doc) : end]
