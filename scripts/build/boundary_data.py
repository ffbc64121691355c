"""Texts whose boundaries are known, for fitting and choosing the segmentation methods.

`boundaries/` holds model-written, model-labelled stories: an event to a line, and an empty line between
stories. In `moments.txt`, " | " divides an event into rows. The other sources mark their own breaks.
"""

import gzip
import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shem.segmentation.stream import Stream
from shem.tasks.boundary_metrics import matched

HERE = Path(__file__).parent
LABELLED = "spoken", "moments", "written"
NOVELS = (
    "bryant-stories burgess-busterbrown carroll-alice chesterton-brown chesterton-thursday "
    "edgeworth-parents austen-persuasion"
)
PARAGRAPHS_PER_EXCERPT, EXCERPTS_PER_NOVEL = 50, 22


class Example(NamedTuple):
    source: str
    stream: Stream
    starts: np.ndarray  # for each unit, whether it starts an event

    @property
    def count(self) -> int:
        return int(self.starts.sum())


def _example(source: str, events: Sequence[str]) -> Example:
    """The events are run together, so that nothing in the layout gives them away."""
    if source == "moments":
        rows = [event.split(" | ") for event in events]
        stream, units = (
            Stream.of_rows([row for event in rows for row in event]),
            list(accumulate(map(len, rows))),
        )
    else:
        stream = Stream.of_text(" ".join(events))
        units = list(stream.units_at(list(accumulate(len(event) + 1 for event in events))))
    starts = np.isin(np.arange(len(stream)), units[:-1])
    starts[0] = False
    return Example(source, stream, starts)


def labelled() -> Iterator[Example]:
    for source in LABELLED:
        for story in (HERE / "boundaries" / f"{source}.txt").read_text(encoding="utf-8").split("\n\n"):
            yield _example(source, story.strip().split("\n"))


def joined_stories(count: int) -> Iterator[Example]:
    lines = [
        line
        for name in ("anecdotes", "episodes", "home", "outings")
        for line in (HERE / "stories" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    ]
    random.Random(0).shuffle(lines)
    return (_example("joined stories", lines[8 * n : 8 * n + 8]) for n in range(count))


def _articles(folder: Path) -> Iterator[list[str]]:
    for shard in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(shard, "rt", encoding="utf-8") as lines:
            for line in lines:
                # Headings survive as short lines.
                yield [part for part in json.loads(line)["text"].split("\n") if len(part.split()) > 12]


def wikipedia(folder: Path, count: int) -> Iterator[Example]:
    """Articles with their paragraph breaks, and half as many runs of articles joined up."""
    articles = _articles(folder)
    long = (parts for parts in articles if len(parts) >= 6 and sum(map(len, parts)) > 400 * len(parts))
    yield from (_example("paragraphs", parts[:12]) for parts in islice(long, count))
    short = (" ".join(parts[1:4]) for parts in articles if len(parts) >= 4)
    yield from (_example("joined articles", list(islice(short, 5))) for _ in range(count // 4))


def novels(folder: Path) -> Iterator[Example]:
    """A new speaker gets a new paragraph but is no new event, so only breaks in the narration count."""
    for name in NOVELS.split():
        text = (folder / f"{name}.txt").read_text(encoding="latin-1")
        paragraphs = [" ".join(part.split()) for part in re.split(r"\n\s*\n", text)]
        paragraphs = [part for part in paragraphs if not part.isupper() and re.search(r"[.!?]\W*$", part)]
        for start in range(0, len(paragraphs) - PARAGRAPHS_PER_EXCERPT, PARAGRAPHS_PER_EXCERPT)[
            :EXCERPTS_PER_NOVEL
        ]:
            events: list[str] = []
            for part in paragraphs[start : start + PARAGRAPHS_PER_EXCERPT]:
                if events and (re.search(r"""(^|\s)["'`]\w""", part[:150]) or len(part) < 200):
                    events[-1] += f" {part}"
                else:
                    events.append(part)
            if len(events) > 2:
                yield _example("novels", events)


def f1(results: Sequence[tuple[Example, list[int]]], tolerance: int) -> float:
    """Over all the stories at once, given the boundaries found in each."""
    hits = sum(len(matched(found, np.flatnonzero(one.starts).tolist(), tolerance)) for one, found in results)
    return 2 * hits / sum(one.count + len(found) for one, found in results)


def print_scores(results: Sequence[tuple[Example, list[int]]]) -> None:
    """F1 for each source, with a tolerance of one unit and, in brackets, of none."""
    sources = {one.source: [pair for pair in results if pair[0].source == one.source] for one, _ in results}
    print("  " + ", ".join(f"{name} {f1(own, 1):.2f} ({f1(own, 0):.2f})" for name, own in sources.items()))
