"""spaCy's English pipeline, cut down to the tags and the dependency tree."""

from functools import cache
from typing import TYPE_CHECKING

from shem.errors import ShemError

if TYPE_CHECKING:
    from spacy.language import Language

PIPELINE = "en_core_web_sm"


@cache
def load_parser() -> "Language":
    import spacy
    from thinc.api import use_ops

    try:
        # NumPy's matrix products are about twice as fast as those that thinc bundles.
        with use_ops("numpy", use_blis=False):
            return spacy.load(PIPELINE, exclude=["attribute_ruler", "lemmatizer", "ner", "senter"])
    except OSError as error:
        raise ShemError(
            f"Reading raw text needs spaCy's English pipeline. Run: python -m spacy download {PIPELINE}"
        ) from error
