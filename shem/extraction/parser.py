"""spaCy's English pipeline, cut down to the tags and the dependency tree."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from shem.batching import batches
from shem.errors import ShemError
from shem.extraction.tree import Word, sentences

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

PIPELINE = "en_core_web_sm"
_CHARACTERS_PER_BATCH = 50_000
_REMEMBERED_TOKENS = 300_000


@cache
def load_parser() -> "Language":
    import spacy
    from thinc.api import use_ops

    try:
        # NumPy's matrix products are about twice as fast as those that thinc bundles.
        with use_ops("numpy", use_blis=False):
            pipeline = spacy.load(PIPELINE, exclude=["attribute_ruler", "lemmatizer", "ner", "senter"])
    except OSError as error:
        raise ShemError(
            f"Reading raw text needs spaCy's English pipeline. Run: python -m spacy download {PIPELINE}"
        ) from error
    pipeline.tokenizer.max_cache_size = _REMEMBERED_TOKENS  # type: ignore[union-attr]
    return pipeline


@cache
def _encoder() -> Callable[[list["Doc"]], None]:
    from shem.extraction.encoding import TokenEncoder

    return TokenEncoder(load_parser().get_pipe("tok2vec").model)  # type: ignore[attr-defined]


def parse(texts: Iterable[str]) -> Iterator[list[list[Word]]]:
    """The sentences of each text."""
    for batch in batches(texts, len, _CHARACTERS_PER_BATCH):
        pipeline = load_parser()
        docs = list(map(pipeline.make_doc, batch))
        _encoder()(docs)
        yield from map(sentences, pipeline.pipe(docs, batch_size=len(docs), disable=["tok2vec"]))
