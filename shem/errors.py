"""The error that shem raises for anything a user can put right."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches


class ShemError(ValueError):
    """Bad input, a bad setting or a missing requirement. The message says what to do."""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> str:
    """A message for a misspelt name that offers the nearest right one."""
    choices = list(choices)
    nearest = get_close_matches(name, choices, n=1)
    some = ", ".join(choices[:30]) + ", ..." * (len(choices) > 30)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {some}."
    return f"Unknown {kind} {name!r}. {advice}"


def refuse_misspelt(given: Iterable[str], own: list[str]) -> None:
    """For keywords that are passed on, to a function that knows nothing of the caller's `own`."""
    for name in given:
        if get_close_matches(name, own, cutoff=0.85):
            raise ShemError(unknown_name("option", name, own))


def differences(before: Mapping[str, object], now: Mapping[str, object]) -> str:
    """Empty if nothing has changed."""
    return "; ".join(
        f"{name} was {before.get(name)}, not {now[name]}" for name in now if before.get(name) != now[name]
    )


def require_at_most(limit: int, size: int, unit: str, holder: str, advice: str = "Split it.") -> None:
    if size > limit:
        raise ShemError(f"{holder} may have {limit:,} {unit}, but this has {size:,}. {advice}")
