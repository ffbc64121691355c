"""`shem.explain`: a story as a page of HTML."""

from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from shem.corpus.inputs.document import Document
from shem.errors import ShemError, require_at_most
from shem.events import phrase
from shem.files.reading import StrPath
from shem.files.writing import staged
from shem.page.stretches import LONGEST_STRETCH, stretches
from shem.stories.filler import Filler
from shem.stories.given import GivenStory, as_document
from shem.stories.models import ModelSource
from shem.stories.story import read_stories

if TYPE_CHECKING:
    from jinja2 import Environment

    from shem.segmentation import Method, Segment

MAX_CHARACTERS = 200_000
MAX_EVENTS = 5_000
_require_at_most = partial(
    require_at_most, holder="A page", advice="Explain a part of it, or use shem fill, which takes any length."
)


def _percent(probability: float) -> str:
    return "<0.1%" if probability < 0.001 else f"{probability:.{int(probability < 0.1)}%}"


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__package__, "data")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(phrase=phrase, percent=_percent)
    templates.globals.update(longest_stretch=LONGEST_STRETCH)
    return templates


@dataclass(frozen=True)
class Explanation:
    """Shows itself in a notebook. `fragment` is one element with its styles, to put in another page."""

    fragment: str = field(repr=False)

    @property
    def html(self) -> str:
        """The whole page, which needs no other file."""
        return _templates().get_template("page.html").render(fragment=self.fragment)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        with staged(Path(path), new=not overwrite) as draft:
            draft.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        return self.fragment


def _segments(
    text: str | None,
    model: ModelSource,
    method: "str | Method | None",
    granularity: str | None,
    count: int | None,
) -> list["Segment"]:
    """Ready-made events have no text to divide."""
    from shem.segmentation import segment
    from shem.segmentation.registry import method_class

    uses_model = isinstance(method, str) and method_class(method).reads_with_model
    settings = {"model": model} if uses_model else {}
    return segment(text or "", method, granularity=granularity, count=count, **settings)


def explain_document(
    document: Document,
    model: ModelSource,
    k: int,
    threshold: float | None,
    method: "str | Method | None" = None,
    granularity: str | None = None,
    count: int | None = None,
) -> Explanation:
    if document.error:
        raise ShemError(document.error)
    _require_at_most(MAX_CHARACTERS, len(document.text or ""), "characters")
    (story,) = read_stories([document])
    events = story.events
    _require_at_most(MAX_EVENTS, len(events) + len(story.marks), "events and marks")
    filler = Filler(model, k, threshold)
    (gaps,) = filler.fill([story])
    segments = _segments(story.text, filler.model, method, granularity, count)
    parts = list(stretches(story, gaps, [part.start for part in segments])) if events else []
    frames = filler.model.frames_many([events[at] for at in part.positions] for part in parts)
    fragment = _templates().get_template("story.html")
    return Explanation(
        fragment.render(
            story=story,
            segments=segments if events else [],
            gap_count=len(gaps),
            stretches=list(zip(parts, frames, strict=True)),
            surprises=filler.model.surprise(events) if events else [],
        )
    )


def explain(
    text: GivenStory,
    model: ModelSource = None,
    k: int = 3,
    threshold: float | None = None,
    *,
    method: "str | Method | None" = None,
    granularity: str | None = None,
    count: int | None = None,
) -> Explanation:
    """A story's segments, events, frames, abstract frames, surprises and proposed fills, as HTML.

    Gaps are chosen as in `fill_texts`, and segments as in `segment`.
    The limits are 200,000 characters and 5,000 events.
    """
    return explain_document(as_document(text), model, k, threshold, method, granularity, count)
