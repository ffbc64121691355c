"""Writes the inputs of one size, and reads each kind of item back."""

import json
from collections.abc import Callable
from itertools import chain, cycle, islice
from pathlib import Path

import shem
from shem import Event

HARD_PAIRS = Path(__file__).parents[1] / "similarity" / "verb.txt"


def told(events: list[Event]) -> list[str]:
    return [f"{text[0].upper()}{text[1:]}." for text in map(shem.phrase, events)]


def gapped(events: list[Event]) -> str:
    return " ".join([*told(events[:2]), shem.BLANK, *told(events[3:])])


def opening_texts(inputs: list[str], words: int) -> list[str]:
    from shem.corpus.documents import read_documents

    texts = []
    for text in filter(None, (document.text for document in read_documents(inputs))):
        texts.append(text)
        if (words := words - len(text.split())) <= 0:
            break
    return texts


def _write_rows(path: Path, rows: list) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_inputs(folder: Path, articles: str, corpus: Path, size: float) -> None:
    """A size of 1 is the small input. With 0, each is as small as its jobs accept."""
    from shem.corpus.storage import Corpus, CorpusWriter, to_table

    def count(small: int, least: int = 1) -> int:
        return max(round(small * size), least)

    (folder / "corpus").mkdir(parents=True)
    long_enough = (story for story in Corpus(corpus).documents("train") if len(story[1]) > 5)
    ids, documents = zip(*islice(long_enough, count(100, 12)), strict=True)
    writer = CorpusWriter(folder / "corpus")
    writer.add("train", to_table(ids, documents))
    writer.finish()
    chains = [events[:5] for events in documents[: count(100)]]
    events = chain.from_iterable(documents if size else chains)
    _write_rows(folder / "events", [event.to_dict() for event in events])
    _write_rows(folder / "chains", [[event.to_dict() for event in events] for events in chains])
    _write_rows(folder / "stories.jsonl", [{"text": gapped(events)} for events in chains])
    texts = opening_texts([articles], count(25_000, 200))
    _write_rows(folder / "articles.jsonl", [{"text": text} for text in texts])
    for name, words in ("long.txt", 5000), ("short.txt", 2000):
        kept = "\n\n".join(texts).split(" ")[: count(words, 200)]
        (folder / name).write_text(" ".join(kept), encoding="utf-8")
    pairs = islice(cycle(HARD_PAIRS.read_text().splitlines(keepends=True)), count(500, 2))
    (folder / "pairs.txt").write_text("".join(pairs))
    (folder / "steps").write_text(str(count(3)))


def _rows(path: Path) -> list:
    return list(map(json.loads, path.read_text().splitlines()))


def _words(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").split(" ")


ITEMS: dict[str, Callable[[Path], list]] = {
    "article words": lambda folder: [
        word for row in _rows(folder / "articles.jsonl") for word in f"{row['text']}\f".split(" ")
    ],
    "story words": lambda folder: _words(folder / "long.txt"),
    "page words": lambda folder: _words(folder / "short.txt"),
    "chains": lambda folder: [list(map(Event.from_dict, row)) for row in _rows(folder / "chains")],
    "events": lambda folder: list(map(Event.from_dict, _rows(folder / "events"))),
    "corpus events": lambda folder: (
        [folder / "corpus"]
        * json.loads((folder / "corpus/manifest.json").read_text())["splits"]["train"][0]["events"]
    ),
    "pairs": lambda folder: (folder / "pairs.txt").read_text().splitlines(),
    "steps": lambda folder: [folder / "corpus"] * int((folder / "steps").read_text()),
}


def articles_of(words: list[str]) -> list[str]:
    return " ".join(words).removesuffix("\f").split("\f ")
