"""What users call. It checks and normalises their events, and leaves the rest to its neighbours."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from shem.corpus.vocabulary import Vocabulary
from shem.errors import ShemError
from shem.events import Chain, Event, normalise
from shem.model import filling, ranking
from shem.model.filling import Candidate
from shem.model.runner import Runner, in_batches, regroup
from shem.nn.network import Network

MAX_CHAIN_LENGTH = 50_000
MAX_CANDIDATES = 1000


class ChainFrames(NamedTuple):
    """A frame for each event, and the chain's distinct abstract frames."""

    events: list[str]
    abstract: list[str]


def _listed(events: Iterable[Event]) -> list[Event]:
    if isinstance(events, str | Event):
        advice = (
            "shem.extract(text) turns text into events" if isinstance(events, str) else "Put it in a list"
        )
        raise ShemError(f"Expected a list of events, but got one {type(events).__name__}. {advice}.")
    return events if isinstance(events, list) else list(events)


def _canonical(events: Iterable[Event]) -> list[Event]:
    return [normalise(event) for event in _listed(events)]


def _chain(events: Iterable[Event], role: str = "chain") -> list[Event]:
    chain = _canonical(events)
    if not 1 <= len(chain) <= MAX_CHAIN_LENGTH:
        raise ShemError(f"A {role} needs from 1 to {MAX_CHAIN_LENGTH:,} events, but this has {len(chain):,}.")
    return chain


def _require_between(name: str, value: object, lowest: int, highest: int) -> None:
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise ShemError(f"{name} must be a whole number from {lowest} to {highest}, but is {value!r}.")


def _require_one_each(name: str, values: list[Any], chains: list[Any]) -> None:
    if len(values) != len(chains):
        raise ShemError(
            f"{name} needs one entry for each of the {len(chains)} chains, but has {len(values)}."
        )


class Model:
    """A trained SHEM model, from `shem.load`.

    Every method is deterministic and has a `_many` form, which is faster and gives the same results.
    The network is never shown an event's frame: it infers its own.
    """

    def __init__(self, network: Network, vocabulary: Vocabulary, training: dict[str, Any]) -> None:
        self.runner = Runner(network, vocabulary)
        self.training = training

    def fill(self, events: Chain, at: int, k: int = 5) -> list[Candidate]:
        """The k likeliest events to be missing just before `events[at]`; at `len(events)`, to come next."""
        return self.fill_many([events], [at], k)[0]

    def fill_many(
        self, chains: Iterable[Chain], at: int | Iterable[int], k: int = 5
    ) -> list[list[Candidate]]:
        """`at` is a position for each chain, or one for all."""
        # Only the events near a gap matter, so a long story with many gaps is never read whole for each.
        stories = [_listed(events) for events in chains]
        if not all(stories):
            raise ShemError("A chain needs at least one event.")
        positions = list(at) if isinstance(at, Iterable) else [at] * len(stories)
        _require_one_each("at", positions, stories)
        _require_between("k", k, 1, MAX_CANDIDATES)
        for events, position in zip(stories, positions, strict=True):
            _require_between("at", position, 0, len(events))
        return filling.fill(self.runner, stories, positions, k)

    def rank(self, context: Chain, candidates: Iterable[Chain]) -> list[float]:
        """A score for each candidate continuation of the context. Higher is better."""
        return self.rank_many([context], [candidates])[0]

    def rank_many(
        self, contexts: Iterable[Chain], candidates: Iterable[Iterable[Chain]]
    ) -> list[list[float]]:
        stories = [_chain(events, "context") for events in contexts]
        options = [[_chain(events, "candidate") for events in offered] for offered in candidates]
        _require_one_each("candidates", options, stories)
        pairs = [
            ranking.Continuation(story, events)
            for story, offered in zip(stories, options, strict=True)
            for events in offered
        ]
        return regroup(ranking.score(self.runner, pairs), options)

    def embed(self, events: Iterable[Event]) -> np.ndarray:
        """A float32 row of unit length for each event, which its neighbours do not affect."""
        network = self.runner.network

        def embed_batch(batch: list[Event]) -> np.ndarray:
            return network.topic(self.runner.read([batch])).embeddings[0].cpu().numpy()

        rows = in_batches(embed_batch, _canonical(events), lambda event: 1)
        return np.array(rows, np.float32).reshape(len(rows), network.architecture.width)

    def embed_many(self, chains: Iterable[Chain]) -> list[np.ndarray]:
        """`embed` for each list of events."""
        stories = [_listed(events) for events in chains]
        rows = self.embed(event for events in stories for event in events)
        return np.split(rows, np.cumsum([len(events) for events in stories], dtype=int))[:-1]

    def frames(self, events: Chain) -> ChainFrames:
        """The likeliest frame of each event, and the likeliest abstract frames of the whole chain."""
        return self.frames_many([events])[0]

    def frames_many(self, chains: Iterable[Chain]) -> list[ChainFrames]:
        network, names = self.runner.network, self.runner.vocabulary

        def infer(batch: list[list[Event]]) -> Iterable[ChainFrames]:
            events, context = self.runner.read_in_context(batch)
            frames = network.frame_logits(events, context).argmax(-1)
            abstract = network.abstract_frames(frames, events.mask)
            for chain, below, above in zip(batch, frames.tolist(), abstract.tolist(), strict=True):
                distinct = [names.abstract_frames[frame] for frame in dict.fromkeys(above)]
                yield ChainFrames([names.frames[frame] for frame in below[: len(chain)]], distinct)

        return in_batches(infer, [_chain(events) for events in chains], len)

    def surprise(self, events: Chain) -> list[float]:
        """For each event, minus the natural log of its probability given the events before it."""
        return self.surprise_many([events])[0]

    def surprise_many(self, chains: Iterable[Chain]) -> list[list[float]]:
        def measure(batch: list[list[Event]]) -> Iterable[list[float]]:
            events, context = self.runner.read_in_context(batch)
            rows = (-self.runner.log_probabilities(events, context, events.mask)).tolist()
            return (row[: len(chain)] for row, chain in zip(rows, batch, strict=True))

        return in_batches(measure, [_chain(events) for events in chains], len)
