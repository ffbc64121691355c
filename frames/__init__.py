"""FrameNet 1.7: its frames, the verbs that evoke them, and the relations between them."""

from frames.inventory import RELATIONS, find, frames_of, links, most_frequent_frame, names, verb_frames, verbs
from frames.projection import PROJECTIONS, coverage, project

__all__ = [
    "PROJECTIONS",
    "RELATIONS",
    "coverage",
    "find",
    "frames_of",
    "links",
    "most_frequent_frame",
    "names",
    "project",
    "verb_frames",
    "verbs",
]
