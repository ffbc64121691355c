"""Methods by name: shem's own, those of the entry-point group `shem.segmenters`, and any registered."""

from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from shem.errors import ShemError, unknown_name
from shem.segmentation.method import Method

ENTRY_POINTS = "shem.segmenters"
DEFAULTS = {"text": "combined", "vectors": "sem", "ratings": "dimensions", "video": "prednet"}
_OWN = {
    "combined": "combined:Combined",
    "surprise": "surprise:Surprise",
    "dimensions": "dimensions:Dimensions",
    "sem": "sem.method:Sem",
    "bayesian-surprise": "language_model:BayesianSurprise",
}


def name_key(name: str) -> str:
    return name.strip().lower().replace("_", "-")


@cache
def _methods() -> dict[str, type[Method] | str]:
    own = {name: f"shem.segmentation.methods.{place}" for name, place in _OWN.items()}
    installed = {name_key(point.name): point.value for point in entry_points(group=ENTRY_POINTS)}
    return {**own, **{name: place for name, place in installed.items() if name not in own}}


def method_names(reading: str | None = None) -> list[str]:
    """All, or those that read this kind of stream, such as "text"."""
    return [name for name in _methods() if reading is None or reading in method_class(name).reads]


def register(name: str, method: type[Method] | str) -> None:
    """Add a subclass of `Method`, or its "module:Class" to import on first use."""
    if name_key(name) in _OWN:
        raise ShemError(f"{name!r} is one of shem's own methods. Choose another name.")
    _methods()[name_key(name)] = method


def method_class(name: str) -> type[Method]:
    if (found := _methods().get(name_key(str(name)))) is None:
        raise ShemError(unknown_name("method", str(name), _methods()))
    try:
        return resolve_name(found) if isinstance(found, str) else found
    except (ImportError, AttributeError) as error:
        raise ShemError(f"Cannot load the method {name}: {error}") from error


def make_method(name: str, /, **settings: Any) -> Method:
    """A method to use on many stories, or to fit."""
    return method_class(name)(**settings)


def method_for(kind: str, method: str | Method | None, settings: dict[str, Any]) -> tuple[str, Method]:
    """The name and the method that will read this kind of stream."""
    if not isinstance(method, str | Method | None):
        raise ShemError(f"{type(method).__name__} is no method of finding boundaries. Try {DEFAULTS[kind]}.")
    if isinstance(method, Method):
        if settings:
            raise ShemError(f"Give {', '.join(settings)} to make_method, since this method is made already.")
        homes = type(method), f"{type(method).__module__}:{type(method).__name__}"
        name = next((name for name, home in _methods().items() if home in homes), type(method).__name__)
    else:
        method = make_method(name := method or DEFAULTS[kind], **settings)
    if kind not in method.reads:
        raise ShemError(
            f"The method {name} reads {' and '.join(method.reads)}, not {kind}. Try {DEFAULTS[kind]}."
        )
    return name, method
