"""Look-ups in the shipped table, which scripts/build/framenet.py makes."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

RELATIONS = (
    "inheritance",
    "using",
    "precedes",
    "subframe",
    "perspective_on",
    "causative_of",
    "inchoative_of",
    "see_also",
    "metaphor",
    "reframing_mapping",
)


@cache
def _table() -> dict[str, Any]:
    return json.loads((files("frames") / "data" / "framenet.json").read_bytes())


@cache
def _by_loose_name() -> dict[str, str]:
    return {name.lower(): name for name in names()}


def names() -> tuple[str, ...]:
    """Every frame, in alphabetical order."""
    return tuple(_table()["frames"])


def find(name: str) -> str | None:
    """FrameNet's spelling of a frame typed in any case, with spaces or underscores."""
    return _by_loose_name().get("_".join(name.lower().split()))


def verbs() -> tuple[str, ...]:
    """Every verb lemma that evokes a frame, particles included ("give up")."""
    return tuple(_table()["verbs"])


def verb_frames() -> tuple[str, ...]:
    """The frames that some verb evokes, in alphabetical order."""
    return tuple(sorted({frame for evoked in _table()["verbs"].values() for frame in evoked}))


def frames_of(verb: str) -> tuple[str, ...]:
    """The frames that a lemma can evoke, commonest first; empty if FrameNet lacks it."""
    return tuple(_table()["verbs"].get(verb, ()))


def most_frequent_frame(verb: str) -> str | None:
    """A lemma's commonest frame in FrameNet's running text."""
    return next(iter(frames_of(verb)), None)


def links(relation: str) -> tuple[tuple[str, str], ...]:
    """The (frame, super-frame) pairs of one of `RELATIONS`.

    The super-frame is the parent, or the earlier, causative or source frame, as the relation has it.
    """
    if relation not in RELATIONS:
        raise ValueError(f"Unknown relation {relation!r}. Choose from: {', '.join(RELATIONS)}.")
    return tuple((frame, above) for frame, above in _table()["relations"][relation])
