"""Projections: from a frame to the more abstract frames above it."""

from functools import cache

from frames.inventory import RELATIONS, links, verb_frames

_RELATIONS_OF = {
    **{relation: (relation,) for relation in RELATIONS},
    "grouping": ("inheritance", "using", "precedes", "causative_of", "inchoative_of", "subframe"),
    "all": RELATIONS,
    "scenario": RELATIONS,
}
PROJECTIONS = tuple(_RELATIONS_OF)


@cache
def _super_frames(relation: str) -> dict[str, list[str]]:
    if relation not in PROJECTIONS:
        raise ValueError(f"Unknown relation {relation!r}. Choose from: {', '.join(PROJECTIONS)}.")
    above: dict[str, list[str]] = {}
    for frame, parent in sorted({link for kind in _RELATIONS_OF[relation] for link in links(kind)}):
        if parent != frame:
            above.setdefault(frame, []).append(parent)
    return above


def project(frame: str, relation: str) -> tuple[str, ...]:
    """The frame itself and its super-frames under one of `PROJECTIONS`.

    Under `scenario` a frame is instead replaced by its scenario frames, if it has any.
    A frame that is not FrameNet's stays itself.
    """
    above = _super_frames(relation).get(frame, [])
    if relation == "scenario":
        return tuple(parent for parent in above if "_scenario" in parent) or (frame,)
    return (frame, *above)


def coverage(relation: str) -> int:
    """How many of the frames that have verbs the projection moves."""
    return sum(project(frame, relation) != (frame,) for frame in verb_frames())
