"""Two scripts, each with something to cut and sometimes an accident."""

import torch
from torch import Tensor

ROLES = {
    "agent": ["Ana", "Ben", "Cleo", "Dev"],
    "action": ["enter", "sit", "order", "find", "cut", "eat", "stack", "pay", "leave", "bleed", "faint"],
    "patient": ["steak", "tree", "wood", "bill", "self"],
    "instrument": ["knife", "axe"],
    "location": ["restaurant", "forest"],
}
UNITS = [filler for fillers in ROLES.values() for filler in fillers]
ACCIDENTS = 0.25
# Up to the cut; what follows an accident; what follows otherwise. Only the first activity names the place.
SCRIPTS = {
    "restaurant": (
        ["enter restaurant", "sit", "order steak", "cut steak knife"],
        "bleed",
        ["eat steak", "pay bill"],
    ),
    "forest": (["enter forest", "find tree", "cut wood axe"], "faint", ["stack wood", "leave"]),
}


def encoded(agent: str, activities: list[str]) -> Tensor:
    """[T, units], from activities such as "cut wood axe"."""
    return torch.tensor([[float(unit in (agent, *own.split())) for unit in UNITS] for own in activities])


def events(count: int) -> list[Tensor]:
    def event(number: int) -> Tensor:
        opening, outcome, ending = list(SCRIPTS.values())[number % len(SCRIPTS)]
        agent = ROLES["agent"][int(torch.randint(len(ROLES["agent"]), ()))]
        return encoded(agent, opening + (["cut self", outcome] if torch.rand(()) < ACCIDENTS else ending))

    return list(map(event, range(count)))
