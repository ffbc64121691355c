"""What the default method is measured against. Each gives a given number of boundaries, as units.

They need `pip install nltk ruptures`, and download GPT-2 and MiniLM.
"""

import re
from collections.abc import Iterator

import numpy as np
import ruptures
from nltk.tokenize import TextTilingTokenizer
from spacy.lang.en.stop_words import STOP_WORDS

from shem.segmentation import Stream, make_method
from shem.segmentation.choosing import choose
from shem.segmentation.method import relative_signal
from shem.tasks.baselines import GENERAL_ENCODER, sentence_vectors

Found = Iterator[tuple[str, list[int]]]


def _peaks(name: str, values: np.ndarray, count: int) -> Found:
    """The highest values, and also as shem spaces them, so that its picker earns it nothing."""
    yield f"{name}, highest", sorted((np.argsort(-values[1:], kind="stable")[:count] + 1).tolist())
    yield f"{name}, spaced", choose(relative_signal(values), count=count)


def text_tiling(stream: Stream, count: int) -> Found:
    """NLTK's depth scores, each moved to the nearest gap. Every unit is offered as a paragraph."""
    starts = np.cumsum(
        [0, *(len(re.findall(r"\w+", re.sub(r"[^a-z\-'\s]", "", unit.lower()))) for unit in stream.units)]
    )
    for width, blocks in (20, 10), (10, 6):
        tiler = TextTilingTokenizer(width, blocks, stopwords=STOP_WORDS, demo_mode=True)
        _, _, depths, _ = tiler.tokenize("\n\n".join(stream.units))
        nearest = np.abs(starts[:-1] - width * np.arange(1, len(depths) + 1)[:, None]).argmin(1)
        values = np.zeros(len(stream))
        np.maximum.at(values, nearest, depths)
        yield from _peaks(f"TextTiling, w={width} k={blocks}", values, count)


def change_points(stream: Stream, count: int) -> Found:
    vectors = sentence_vectors(GENERAL_ENCODER, stream.units).astype(float)
    for kernel in "linear", "rbf":
        ends = ruptures.KernelCPD(kernel, min_size=2).fit(vectors).predict(n_bkps=count)
        yield f"ruptures on MiniLM, {kernel}", list(map(int, ends[:-1]))


def gpt2_surprise(stream: Stream, count: int) -> Found:
    for_words = make_method("bayesian-surprise", measure="surprisal", rate=0)
    by_word = for_words.by_word(stream.text)
    for words, name in (0, "all words"), (3, "first three words"):
        values = for_words.model_copy(update={"words": words}).by_unit(stream, *by_word)
        yield from _peaks(f"GPT-2 surprise, {name}", values, count)


PEERS = text_tiling, change_points, gpt2_surprise
# Each peer's best form on the development stories.
CHOSEN = (
    "TextTiling, w=10 k=6, spaced",
    "ruptures on MiniLM, linear",
    "GPT-2 surprise, first three words, spaced",
)
