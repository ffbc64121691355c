"""Lays a story out for its page: stretches of about five events, each with its part of the text."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from shem.events import BLANK
from shem.stories.filler import FilledGap
from shem.stories.story import Story

_LENGTHS = 5, 4, 6, 7  # the best first
LONGEST_STRETCH = max(_LENGTHS)


class Run(NamedTuple):
    """Characters that lie in the spans of the same events; `verb_of` is the event whose verb they are."""

    text: str
    events: Sequence[int] = ()
    verb_of: int | None = None
    gap: FilledGap | None = None
    opens: int | None = None  # A segment starts here, though no stretch does.


class Stretch(NamedTuple):
    """`gaps` are by position. The last stretch also has those that follow its last event."""

    positions: range
    gaps: dict[int, list[FilledGap]]
    runs: list[Run]
    opens: int | None = None  # The segment that starts with it.


def _strength_of_break(story: Story, at: int) -> int:
    """2 between paragraphs, 1 between sentences and 0 within one."""
    if story.events[at - 1].sentence == story.events[at].sentence:
        return 0
    if story.text is None:
        return 1
    return 1 + ("\n\n" in story.text[story.places.spans[at - 1][1] : story.places.spans[at][0]])


def _cuts(story: Story, openings: Sequence[int]) -> Iterator[int]:
    for at, stop in pairwise(sorted({0, *openings, len(story.events)})):
        yield at
        while stop - at > LONGEST_STRETCH:
            at = max([at + length for length in _LENGTHS], key=partial(_strength_of_break, story))
            yield at
    yield len(story.events)


def _runs(
    story: Story, positions: range, gaps: list[FilledGap], start: int, end: int, opens: Mapping[int, int]
) -> Iterator[Run]:
    """Spans overlap and HTML elements cannot, so the text is cut at every edge."""
    spans, verbs = story.places.spans, story.places.verbs
    gaps_at = defaultdict(list)
    for filled in gaps:
        gaps_at[filled[0].offset or 0].append(filled)
    marks = set(gaps_at) if story.marks else set()
    edges = {start, end, *gaps_at, *(offset + len(BLANK) for offset in marks)}
    edges.update(edge for at in positions for edge in (*spans[at], *verbs[at]) if start < edge < end)
    edges.update(opens)
    for left, right in pairwise([*sorted(edges), end]):
        if left in opens:
            yield Run("", opens=opens[left])
        yield from (Run("", gap=filled) for filled in gaps_at.pop(left, ()))
        if left < right and left not in marks:
            inside = [at for at in positions if spans[at][0] <= left < spans[at][1]]
            verb_of = next((at for at in positions if verbs[at] == (left, right)), None)
            text = (story.text or "")[left:right]
            yield Run(text.rstrip() if right == end or right in opens else text, inside, verb_of)


def stretches(story: Story, gaps: list[FilledGap], starts: Sequence[int] = ()) -> Iterator[Stretch]:
    """`starts` are the segments' offsets. A stretch never runs on into a segment that has events."""
    openings: dict[int, int] = {}
    for offset in starts:
        openings.setdefault(bisect_left(story.places.verbs, (offset, offset)), offset)
    by_position = defaultdict(list)
    for filled in gaps:
        by_position[filled[0].position].append(filled)
    start, numbers = 0, {offset: number for number, offset in enumerate(starts) if len(starts) > 1}
    for first, stop in pairwise(_cuts(story, list(openings))):
        positions, is_last = range(first, stop), stop == len(story.events)
        own = {at: by_position[at] for at in range(first, stop + is_last)}
        if story.text is None:
            yield Stretch(positions, own, [])
            continue
        marked = (gap.offset or 0 for gap, _ in by_position[stop])
        end = len(story.text) if is_last else min([openings.get(stop) or story.places.offset(stop), *marked])
        inside = [filled for row in own.values() for filled in row]
        opening = numbers.pop(openings.get(first, -1), None)
        later = starts[bisect_left(starts, start) : bisect_left(starts, end)]
        opens = {offset: numbers[offset] for offset in later if offset in numbers}
        yield Stretch(positions, own, list(_runs(story, positions, inside, start, end, opens)), opening)
        start = end
