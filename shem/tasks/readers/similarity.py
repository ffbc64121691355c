"""Reads the public similarity files, and users' tables of rated pairs."""

import re
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from shem.corpus.inputs.tables import read_small_table
from shem.errors import ShemError
from shem.files.reading import at_line
from shem.segmentation import cells
from shem.tasks.readers.rows import filled_lines, split_fields, triple_event

_ROLES = {
    "subject": re.compile(r"(.*_|n)?subj.*|s_?\d"),
    "verb": re.compile(r"(.*_)?(verb|pred).*|v_?\d"),
    "object": re.compile(r"(.*_|d)?obj.*|o_?\d"),
}
_TEXT = re.compile(r"(.*_)?(text|sentence|event|phrase).*(?<!id)")
_RATING = re.compile(r"(.*_)?(rating|score|sim|similarity|label|gold|relatedness|judge?ment)s?(_.*)?")


class SimilarityItem(NamedTuple):
    """Two events and a rating; or four events and no rating, the first two being the similar pair.

    Each is a subject, verb and object, or one text.
    """

    id: str
    events: list[tuple[str, ...]]
    rating: float | None


class _Layout(NamedTuple):
    """The columns of each event and of the rating, and how many there are in all."""

    events: list[tuple[int, ...]]
    rating: int | None
    width: int


_PUBLISHED = {
    7: _Layout([(0, 1, 2), (3, 4, 5)], 6, 7),
    12: _Layout([(0, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11)], None, 12),
}


def _named_layout(names: list[str]) -> _Layout | None:
    """None for a line that is no header."""

    def columns(pattern: re.Pattern[str]) -> list[int]:
        return [place for place, name in enumerate(names) if pattern.fullmatch(name) and name.count("_") < 3]

    roles, texts = [columns(pattern) for pattern in _ROLES.values()], columns(_TEXT)
    ratings = columns(_RATING)
    if any(name[:1].isdigit() for name in names) or not (all(roles) or (ratings and len(texts) > 1)):
        return None
    if all(roles):
        if {len(places) for places in roles} not in ({2}, {4}):
            raise ShemError("expected two columns each for the subject, the verb and the object.")
        # By name, so that "object2" may stand before "object1".
        events = list(zip(*(sorted(places, key=names.__getitem__) for places in roles), strict=True))
    else:
        events = [(place,) for place in texts]
    if len(events) == 4 and all(roles):
        return _Layout(events, None, len(names))
    unused = [
        place for place, name in enumerate(names) if name and all(place not in event for event in events)
    ]
    if len(events) != 2 or len(ratings := ratings or unused) != 1:
        raise ShemError(f"expected two events and one column named rating, but got {', '.join(names)[:200]}.")
    return _Layout(events, ratings[0], len(names))


def _item(number: int, fields: list[str], layout: _Layout) -> SimilarityItem:
    if len(fields) < layout.width or any(fields[layout.width :]):
        raise ShemError(f"expected {layout.width} fields, but got {len(fields)}.")
    events = [tuple(fields[place] for place in places) for places in layout.events]
    for event in events:
        if len(event) == 3:
            triple_event(*event)
        elif not event[0]:
            raise ShemError("a text is empty.")
    return SimilarityItem(
        f"line {number}", events, None if layout.rating is None else cells.number(fields[layout.rating])
    )


def _published_layout(fields: list[str]) -> _Layout:
    while len(fields) not in (0, *_PUBLISHED) and not fields[-1]:
        fields = fields[:-1]
    if len(fields) not in _PUBLISHED:
        raise ShemError(
            f"expected 7 or 12 fields, but got {len(fields)}. A line is two subject|verb|object triples and "
            "a rating, or four triples. Other tables need a header, such as text1,text2,rating."
        )
    return _PUBLISHED[len(fields)]


def _published_rows(path: Path) -> list[tuple[int, list[str]]]:
    rows = [(number, split_fields(line)) for number, line in filled_lines(path)]
    return list(dropwhile(lambda row: sum(map(bool, row[1])) < 3, rows)) or rows


def read_similarity(path: Path) -> list[SimilarityItem]:
    layout, rows = read_small_table(path, _named_layout, needs_header=True)
    items = []
    for number, fields in rows if layout else _published_rows(path):
        with at_line(path, number):
            layout = layout or _published_layout(fields)
            items.append(_item(number, fields, layout))
    if not items:
        raise ShemError(f"{path} has a header, but no pairs.")
    return items
