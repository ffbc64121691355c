"""`shem.fill_texts`: the batched call, shaped for `datasets.map`."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Unpack

from shem.errors import ShemError
from shem.stories.filler import Filler
from shem.stories.given import GivenStory, as_document
from shem.stories.models import ModelSource
from shem.stories.rows import story_rows

if TYPE_CHECKING:
    from shem.model.arguments import FillOptions


@cache
def _arrow_types() -> dict[str, Any]:
    import pyarrow as pa

    from shem.corpus.storage import SCHEMA

    events = SCHEMA.field("events").type
    candidate = pa.struct({"event": events.value_type, "phrase": pa.string(), "probability": pa.float64()})
    place = {"position": pa.int64(), "offset": pa.int64(), "probability": pa.float64()}
    gap = pa.struct(place | {"candidates": pa.list_(candidate)})
    return {"events": events, "gaps": pa.list_(gap), "error": pa.string()}


class _Column(list[Any]):
    """A list that tells Arrow its type, which a first batch of empty lists and nulls would not show."""

    def __init__(self, name: str, values: Iterable[Any]) -> None:
        super().__init__(values)
        self._name = name

    def __arrow_array__(self, type: Any = None) -> Any:
        import pyarrow as pa

        return pa.array(list(self), type or _arrow_types()[self._name])


def fill_texts(
    texts: Iterable[GivenStory],
    model: ModelSource = None,
    k: int = 5,
    threshold: float | None = None,
    **options: Unpack["FillOptions"],
) -> dict[str, list[Any]]:
    """The columns `events`, `gaps` and `error`, with an entry for each text or list of events.

    A story's `[?]` marks are its gaps. Without any, they are the places where the probability that an
    event is missing reaches `threshold`; by default, the likeliest place and any other that reaches 0.4.
    `options` are those of `Model.fill`.
    """
    if isinstance(texts, str | Mapping):
        raise ShemError(
            f"fill_texts takes a list of texts, but got one {type(texts).__name__}. "
            'With datasets.map, pass batched=True and input_columns="text".'
        )
    documents = (as_document(text, number) for number, text in enumerate(texts))
    rows = list(story_rows(documents, Filler(model, k, threshold, **options)))
    return {name: _Column(name, (row.get(name) for row in rows)) for name in ("events", "gaps", "error")}
