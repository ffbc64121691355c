"""Runs a trained network over chains of any lengths."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import cached_property
from itertools import islice
from typing import TypeVar

import torch
from torch import Tensor

from shem.corpus.vocabulary import LIST_OF_SLOT, SUBJECT, VERB
from shem.events import Chain, word_key
from shem.model.reader import Reader
from shem.nn.encoders import Context, Events
from shem.nn.layers import select
from shem.nn.likelihood import Likelihood
from shem.nn.presets.language_model import LanguageModel
from shem.nn.presets.ssdvae import Ssdvae

Item = TypeVar("Item")
Result = TypeVar("Result")
EVENTS_PER_BATCH = 1024
_PRONOUNS = re.compile("he|she|it|we|you|they|this|that|these|those|one|[a-z]+sel(f|ves)")
# These often take a clause, which a tuple drops. "She wanted" is then true to the corpus, but tells nothing.
_INCOMPLETE_ALONE = re.compile(
    "appear|argue|ask|attempt|begin|believe|choose|claim|come|conclude|continue|decide|do|expect|feel|figure|"
    "find|get|go|have|hope|intend|keep|know|like|make|manage|mean|need|note|notice|plan|proceed|realize|report|"
    "say|see|seek|seem|show|state|suggest|tend|think|try|want"
)


def _groups(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Positions of items of like size, as many as fit the budget once padded."""
    group: list[int] = []
    for position in sorted(range(len(sizes)), key=sizes.__getitem__):
        if group and (len(group) + 1) * sizes[position] > budget:
            yield group
            group = []
        group.append(position)
    if group:
        yield group


def in_batches(
    work: Callable[[list[Item]], Iterable[Result]],
    items: Sequence[Item],
    size: Callable[[Item], int],
    budget: int = EVENTS_PER_BATCH,
) -> list[Result]:
    """`work` takes a few items and gives a result for each. The results come back in the items' order."""
    results: dict[int, Result] = {}
    with torch.inference_mode():
        for group in _groups([size(item) for item in items], budget):
            results.update(zip(group, work([items[position] for position in group]), strict=True))
    return [results[position] for position in range(len(items))]


def regroup(results: Iterable[Result], groups: Iterable[Sized]) -> list[list[Result]]:
    """A flat run of results, cut back into lists as long as the groups that it came from."""
    remaining = iter(results)
    return [list(islice(remaining, len(group))) for group in groups]


class Runner:
    """A network that predicts events, with its vocabulary. Chains given to it must be canonical already."""

    def __init__(self, network: LanguageModel, reader: Reader) -> None:
        self.network, self._reader = network, reader
        self.vocabulary, self.trained, self.device = reader.vocabulary, reader.trained, reader.device
        self.frames = self.vocabulary.frames if isinstance(network, Ssdvae) else []
        self.reach = network.architecture.reach

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.network)

    @cached_property
    def story_only(self) -> Tensor:
        """The listed participants that would be inventions: names, numbers and pronouns."""
        words = self.vocabulary.words[LIST_OF_SLOT[SUBJECT]]
        marks = [bool(re.search(r"[A-Z\d]", word) or _PRONOUNS.fullmatch(word_key(word))) for word in words]
        return torch.tensor(marks, device=self.device)

    @cached_property
    def needs_object(self) -> Tensor:
        """The listed verbs that are never proposed without one."""
        marks = [bool(_INCOMPLETE_ALONE.fullmatch(verb)) for verb in self.vocabulary.words[VERB]]
        return torch.tensor(marks, device=self.device)

    def read(self, chains: Sequence[Chain]) -> Events:
        return self.network.read(self._reader.batch(chains))

    def read_in_context(self, chains: Sequence[Chain]) -> tuple[Events, Context]:
        events = self.read(chains)
        return events, self.network.context_encoder(events)

    def log_probabilities(self, events: Events, context: Context, wanted: Tensor) -> Tensor:
        """log p(event | earlier events) [B, T] where `wanted`, and zero elsewhere."""
        earlier = context.hide_right()
        results = torch.zeros(wanted.shape, device=self.device)
        for places in wanted.nonzero().split(EVENTS_PER_BATCH):
            index = places.unbind(1)
            results[index] = self.likelihood(select(events, index), select(earlier, index))
        return results
