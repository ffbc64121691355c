"""Text to events."""

from shem.extraction.extractor import (
    Extracted,
    extract,
    extract_many,
    extract_sections,
    joined,
    lexicon_key,
    parse_sections,
    tag_frames,
)
from shem.extraction.passages import Section, sections

__all__ = [
    "Extracted",
    "Section",
    "extract",
    "extract_many",
    "extract_sections",
    "joined",
    "lexicon_key",
    "parse_sections",
    "sections",
    "tag_frames",
]
