"""Extracts documents on many processes or machines, into a stream or a stored corpus."""

from shem.corpus.building.corpus import build_corpus
from shem.corpus.building.stream import extract_documents
from shem.corpus.building.summary import Summary

__all__ = ["Summary", "build_corpus", "extract_documents"]
