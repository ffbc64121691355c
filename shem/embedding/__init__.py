"""Embeds files and corpora of any size, and searches them."""

from shem.embedding.search import Match, similar
from shem.embedding.writing import embed_to_file

__all__ = ["Match", "embed_to_file", "similar"]
