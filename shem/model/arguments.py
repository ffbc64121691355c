"""Checks what users pass to a model, and says what is wrong with it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, TypedDict

import frames
from shem.errors import ShemError, require_at_most, unknown_name
from shem.events import BLANK, SLOTS, Event, normalise
from shem.model.filling import Request

MAX_CHAIN_LENGTH = 50_000
MAX_CANDIDATES = 1000


class FillOptions(TypedDict, total=False):
    """Words that every candidate must have and its frame, and how to sample.

    `sample=True` or a `seed` draws the events at random in place of searching for the likeliest.
    """

    verb: str | None
    subject: str | None
    object: str | None
    modifier: str | None
    frame: str | None
    sample: bool
    seed: int | None
    temperature: float


def listed(events: Iterable[Event]) -> list[Event]:
    if isinstance(events, str | Event):
        advice = (
            "shem.extract(text) turns text into events" if isinstance(events, str) else "Put it in a list"
        )
        raise ShemError(f"Expected a list of events, but got one {type(events).__name__}. {advice}.")
    if not isinstance(events, Iterable):
        raise ShemError(f"Expected a list of events, but got {events!r:.80}.")
    return events if isinstance(events, list) else list(events)


def canonical(events: Iterable[Event]) -> list[Event]:
    return [normalise(event) for event in listed(events)]


def checked_chain(
    events: Iterable[Event], role: str = "chain", longest: int | None = MAX_CHAIN_LENGTH
) -> list[Event]:
    chain = canonical(events)
    if not chain:
        raise ShemError(f"A {role} needs at least one event.")
    require_at_most(longest or len(chain), len(chain), "events", f"A {role}")
    return chain


def require_between(name: str, value: object, lowest: int, highest: int) -> None:
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise ShemError(f"{name} must be a whole number from {lowest} to {highest}, but is {value!r}.")


def require_one_each(name: str, values: list[Any], chains: list[Any]) -> None:
    if len(values) != len(chains):
        raise ShemError(
            f"{name} needs one entry for each of the {len(chains)} chains, but has {len(values)}."
        )


def checked_pattern(event: Event) -> Event:
    if event.verb.startswith(f"{BLANK} "):
        particle = event.verb.removeprefix(f"{BLANK} ")
        raise ShemError(
            f"{particle!r} is part of a verb, as in 'give {particle}'. Give the whole verb, or none of it."
        )
    return event


def read_options(options: FillOptions, k: int, known_frames: Sequence[str]) -> tuple[Event, Request]:
    """The pattern that candidates must fit, and the rest of the request."""
    require_between("k", k, 1, MAX_CANDIDATES)
    for name in options.keys() - FillOptions.__annotations__.keys():
        raise ShemError(unknown_name("option", name, FillOptions.__annotations__))
    if (frame := options.get("frame")) is not None and frame not in known_frames:
        frame = frames.find(str(frame)) or str(frame)
        if frame not in known_frames:
            if frames.find(frame):
                raise ShemError(f"No verb evokes the frame {frame}, so no event has it.")
            raise ShemError(unknown_name("frame", frame, known_frames))
    seed = options.get("seed")
    if seed is not None:
        require_between("seed", seed, 0, 2**63)
    # The verb's own preposition moves to the modifier only if that is empty.
    given = {slot: options.get(slot) or (None if slot == "modifier" else BLANK) for slot in SLOTS}
    pattern = checked_pattern(normalise(Event.from_dict(given)))
    pattern = replace(pattern, modifier=pattern.modifier or (None if given["modifier"] else BLANK))
    temperature = options.get("temperature", Request._field_defaults["temperature"])
    if not isinstance(temperature, Real) or not 0 < float(temperature) <= 10:
        raise ShemError(f"temperature must be above 0 and at most 10, but is {temperature!r}.")
    seed = int(seed or 0) if seed is not None or options.get("sample") else None
    return pattern, Request(k, frame, seed, float(temperature))
