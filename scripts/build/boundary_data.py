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
from xml.etree import ElementTree

import numpy as np

from shem.segmentation.stream import Stream
from shem.tasks.boundaries.metrics import matched

HERE = Path(__file__).parent
LABELLED = "spoken", "moments", "written"
NOVELS = (
    "bryant-stories burgess-busterbrown carroll-alice chesterton-brown chesterton-thursday "
    "edgeworth-parents austen-persuasion"
)
PASSAGES, EXCERPTS, SPLICES, LONGEST_SCENE = 14, 14, 6, 40


class Example(NamedTuple):
    source: str
    stream: Stream
    starts: np.ndarray  # for each unit, whether it starts an event

    @property
    def count(self) -> int:
        return int(self.starts.sum())


def _marked(source: str, stream: Stream, units: Sequence[int]) -> Example:
    return Example(source, stream, np.isin(np.arange(len(stream)), [unit for unit in units if unit]))


def _example(source: str, events: Sequence[str]) -> Example:
    """The events are run together, so that nothing in the layout gives them away."""
    stream = Stream.of_text(" ".join(events))
    return _marked(source, stream, stream.units_at(list(accumulate(len(event) + 1 for event in events[:-1]))))


def _example_of_rows(source: str, events: Sequence[Sequence[str]]) -> Example:
    stream = Stream.of_rows([row for event in events for row in event])
    return _marked(source, stream, list(accumulate(map(len, events[:-1]))))


def labelled() -> Iterator[Example]:
    for source in LABELLED:
        for story in (HERE / "boundaries" / f"{source}.txt").read_text(encoding="utf-8").split("\n\n"):
            events = story.strip().split("\n")
            rows = [event.split(" | ") for event in events]
            yield _example_of_rows(source, rows) if " | " in story else _example(source, events)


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
    """Articles with their paragraph breaks, and a quarter as many runs of articles joined up."""
    articles = _articles(folder)
    long = (parts for parts in articles if len(parts) >= 6 and sum(map(len, parts)) > 400 * len(parts))
    yield from (_example("paragraphs", parts[:12]) for parts in islice(long, count))
    short = (" ".join(parts[1:4]) for parts in articles if len(parts) >= 4)
    yield from (_example("joined articles", list(islice(short, 5))) for _ in range(count // 4))


def _passages(path: Path) -> list[str]:
    """A new speaker gets a new paragraph but is no new event, so only breaks in the narration count."""
    passages = [""]
    for part in re.split(r"\n\s*\n", path.read_text(encoding="latin-1")):
        paragraph = " ".join(part.split())
        if paragraph.isupper() or not re.search(r"[.!?]\W*$", paragraph):
            continue
        if re.search(r"""(^|\s)["'`]\w""", paragraph[:150]) or len(paragraph) < 200:
            passages[-1] += f" {paragraph}"
        else:
            passages.append(paragraph)
    return passages[1:]


def novels(folder: Path) -> Iterator[Example]:
    """Excerpts with their breaks, and passages from far apart in one novel, spliced as a film cuts scenes."""
    for name in NOVELS.split():
        passages = _passages(folder / f"{name}.txt")
        for start in range(0, len(passages) - PASSAGES, PASSAGES)[:EXCERPTS]:
            yield _example("novels", passages[start : start + PASSAGES])
        scenes = [passage for passage in passages if 500 < len(passage) < 3500]
        random.Random(0).shuffle(scenes)
        for start in range(0, len(scenes) - PASSAGES, PASSAGES)[:SPLICES]:
            yield _example("spliced novels", scenes[start : start + PASSAGES])


def plays(folder: Path) -> Iterator[Example]:
    """Long scenes with a cast that comes back. A row is who speaks, and the start of what they say."""
    for path in sorted(folder.glob("*.xml")):
        scenes = [
            [
                f'{speech.findtext("SPEAKER").title()} says: "{_opening(speech)}"'
                for speech in scene.findall("SPEECH")[:LONGEST_SCENE]
            ]
            for scene in ElementTree.parse(path).iter("SCENE")
        ]
        yield _example_of_rows("plays", [scene for scene in scenes if scene])


def _opening(speech: ElementTree.Element) -> str:
    return " ".join(line.text or "" for line in speech.findall("LINE")[:2]).replace('"', "").strip()


def everything(wikipedia_folder: Path, corpora: Path) -> list[Example]:
    return [
        *labelled(),
        *joined_stories(80),
        *wikipedia(wikipedia_folder, 300),
        *novels(corpora / "gutenberg"),
        *plays(corpora / "shakespeare"),
    ]


def f1(results: Sequence[tuple[Example, list[int]]], tolerance: int) -> float:
    """Over all the stories at once, given the boundaries found in each."""
    hits = sum(len(matched(found, np.flatnonzero(one.starts).tolist(), tolerance)) for one, found in results)
    return 2 * hits / sum(one.count + len(found) for one, found in results)


def print_scores(results: Sequence[tuple[Example, list[int]]]) -> None:
    """F1 for each source, with a tolerance of one unit and, in brackets, of none."""
    sources = {one.source: [pair for pair in results if pair[0].source == one.source] for one, _ in results}
    print("  " + ", ".join(f"{name} {f1(own, 1):.2f} ({f1(own, 0):.2f})" for name, own in sources.items()))
