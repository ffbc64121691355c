"""Frame identification: the tagger on the verbs of FrameNet's usual test documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import frames
from frames.annotations import TEST_DOCUMENTS, Annotation, full_text
from shem.errors import ShemError
from shem.events import Event
from shem.extraction.parser import parse
from shem.extraction.roles import roles
from shem.extraction.senses import tuple_usage, usage
from shem.files.reading import StrPath
from shem.tasks.report import Report, percentage


class Target(NamedTuple):
    """A labelled verb as extraction sees it, and as it would be seen in a ready-made event."""

    in_sentence: frames.Usage
    in_tuple: frames.Usage


def targets(annotations: Sequence[Annotation]) -> Iterator[Target]:
    for annotation, sentences in zip(annotations, parse(a.sentence for a in annotations), strict=True):
        words = [word for sentence in sentences for word in sentence]
        verb = next((word for word in words if word.end > annotation.start), words[-1])
        found = roles(verb)
        subject, target = (word.lower if word else None for word in (found.subject, found.object))
        event = Event(annotation.verb, subject, target, found.preposition)
        yield Target(usage(verb, found, always=True), tuple_usage(event))


def _test_annotations(folder: Path) -> list[Annotation]:
    first = next(folder.rglob(f"{TEST_DOCUMENTS[0]}.xml"), None)
    if first is None:
        raise ShemError(
            f"{folder} does not hold FrameNet 1.7. Get it with: python -m nltk.downloader framenet_v17"
        )
    found = []
    for path in (first.with_stem(name) for name in TEST_DOCUMENTS):
        try:
            found += full_text(path)
        except (OSError, SyntaxError) as error:
            raise ShemError(f"Cannot read {path}: {error}") from error
    return found


def evaluate_frames(data: StrPath) -> list[Report]:
    """As is usual, each target's lexical unit is given; "own lemma" finds it as extraction does."""
    annotations = _test_annotations(Path(data))
    seen = list(targets(annotations))
    given = [t.in_sentence._replace(verb=a.verb) for t, a in zip(seen, annotations, strict=True)]
    answers = {
        "shem tagger": frames.tag(given),
        "shem tagger, own lemma": frames.tag([target.in_sentence for target in seen]),
        "shem tagger, tuple alone": frames.tag([target.in_tuple for target in seen]),
        "most frequent frame": [frames.most_frequent_frame(annotation.verb) for annotation in annotations],
    }
    totals, figures = Counter(annotation.document for annotation in annotations), []
    for system, tagged in answers.items():
        hits = Counter(a.document for a, frame in zip(annotations, tagged, strict=True) if frame == a.frame)
        figures.append(percentage(system, "accuracy", [hits[name] for name in totals], list(totals.values())))
    predictions = [
        annotation._asdict() | {"answers": {system: tagged[number] for system, tagged in answers.items()}}
        for number, annotation in enumerate(annotations)
    ]
    return [Report("frame identification", str(data), figures, predictions)]
