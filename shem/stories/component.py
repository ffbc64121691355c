"""`nlp.add_pipe("shem")`. spaCy finds this module by its entry point."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from shem.events import Event
from shem.stories.filler import Filler
from shem.stories.given import as_document
from shem.stories.rows import story_rows


def _stored(field: str, doc: Doc) -> Any:
    """Kept as JSON, since spaCy cannot serialise an `Event` and turns lists into tuples."""
    return json.loads(doc.user_data.get(f"shem.{field}", "null"))


def _events(doc: Doc) -> list[Event] | None:
    records = _stored("events", doc)
    return records and list(map(Event.from_dict, records))


_GETTERS: dict[str, Callable[[Doc], Any]] = {
    "events": _events,
    "gaps": partial(_stored, "gaps"),
    "shem_error": partial(_stored, "error"),
}


def _add_extensions() -> None:
    """Not on import, which would take these names from every user of spaCy."""
    for name, getter in _GETTERS.items():
        if getter not in (Doc.get_extension(name) or ()):
            Doc.set_extension(name, getter=getter)


@dataclass
class Component:
    """Holds only settings, so it is saved with the pipeline's config and is cheap to send to a worker."""

    fill: bool
    model: str | None
    k: int
    threshold: float | None

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 64) -> Iterator[Doc]:
        _add_extensions()  # A spawned worker has none yet.
        filler = Filler(self.model, self.k, self.threshold) if self.fill else None
        fields = ("events", "error", "gaps") if self.fill else ("events", "error")
        for batch in minibatch(docs, batch_size):
            rows = story_rows((as_document(doc.text) for doc in batch), filler)
            for doc, row in zip(batch, rows, strict=True):
                doc.user_data.update({f"shem.{field}": json.dumps(row.get(field)) for field in fields})
                yield doc


@Language.factory(
    "shem",
    default_config={"fill": False, "model": None, "k": 5, "threshold": None},
    assigns=[f"doc._.{name}" for name in _GETTERS],
)
def make_component(
    nlp: Language, name: str, fill: bool, model: str | None, k: int, threshold: float | None
) -> Component:
    _add_extensions()
    return Component(fill, model, k, threshold)
