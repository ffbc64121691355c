"""FrameNet 1.7: its frames, their verbs and relations, and a tagger that tells them apart."""

from typing import TYPE_CHECKING, Any

from frames.inventory import RELATIONS, find, frames_of, links, most_frequent_frame, names, verb_frames, verbs
from frames.projection import PROJECTIONS, coverage, project
from frames.usage import Usage, listed_forms

if TYPE_CHECKING:
    from frames.tagger import tag

__all__ = [
    "PROJECTIONS",
    "RELATIONS",
    "Usage",
    "coverage",
    "find",
    "frames_of",
    "links",
    "listed_forms",
    "most_frequent_frame",
    "names",
    "project",
    "tag",
    "verb_frames",
    "verbs",
]


def __getattr__(name: str) -> Any:
    # The tagger alone needs NumPy, which is slow to import.
    if name == "tag":
        from frames.tagger import tag

        return tag
    raise AttributeError(f"module 'frames' has no attribute {name!r}")
