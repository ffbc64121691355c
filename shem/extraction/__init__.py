"""Text to events."""

from shem.extraction.extractor import extract, extract_many

__all__ = ["extract", "extract_many"]
