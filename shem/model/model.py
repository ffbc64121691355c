"""What users call. It checks and normalises their events, and leaves the rest to its neighbours."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from shem.corpus.vocabulary import Vocabulary
from shem.errors import ShemError
from shem.events import BLANK, Chain, Event
from shem.files.reading import StrPath
from shem.model import bridging, filling, ranking
from shem.model.arguments import (
    MAX_CANDIDATES,
    FillOptions,
    canonical,
    checked_chain,
    checked_pattern,
    listed,
    read_options,
    require_between,
    require_one_each,
)
from shem.model.bridging import CandidateChain
from shem.model.embedding import Embedder
from shem.model.filling import Candidate, Gap, Request
from shem.model.gap_finding import gap_probabilities
from shem.model.reader import Reader
from shem.model.reconstruction import Autoencoder, ChainFrames, Reconstructor, infer_frames
from shem.model.runner import Runner, in_batches, regroup
from shem.nn.phrase_encoder import PhraseEncoder
from shem.nn.presets import AnyNetwork
from shem.nn.presets.language_model import LanguageModel
from shem.nn.presets.paper import PaperNetwork
from shem.nn.presets.ssdvae import Ssdvae
from shem.nn.settings import LossWeights

MAX_SEQUENCE_LENGTH = 32
MAX_SEQUENCES = 100


class Model:
    """A trained SHEM model, from `shem.load`.

    Every method is deterministic and has a `_many` form, which is faster and gives the same results.
    The network is never shown an event's frame: it infers its own.
    """

    def __init__(
        self,
        network: AnyNetwork,
        vocabulary: Vocabulary,
        training: dict[str, Any],
        read_encoder: Callable[[], PhraseEncoder | None] = lambda: None,
    ) -> None:
        self.training, self.vocabulary, self.preset = training, vocabulary, network.preset
        settings = training.get("settings", {})
        trained = LossWeights(**settings.get("weights", {})).under(settings.get("objective", "both"))
        self._reader, self._read_encoder = Reader(network, vocabulary, set(trained)), read_encoder
        self._decodes = "base_rebuild" in trained
        self.generates = self._decodes and isinstance(network, LanguageModel)
        self.reconstructs = self._decodes and isinstance(network, Autoencoder)
        self.has_frames = self._decodes and isinstance(network, Ssdvae | PaperNetwork)

    def require(self, action: str, possible: bool) -> None:
        """Refuse what this kind of model cannot do, and say why."""
        if possible:
            return
        cause = f"its preset is {self.preset}" if self._decodes else "it was trained without reconstruction"
        limit = f"cannot {action}" if self.generates or self.reconstructs else "only embeds events"
        raise ShemError(f"This model {limit}, since {cause}.")

    @cached_property
    def runner(self) -> Runner:
        self.require("predict events", self.generates)
        assert isinstance(self._reader.network, LanguageModel)
        return Runner(self._reader.network, self._reader)

    @cached_property
    def reconstructor(self) -> Reconstructor:
        self.require("reconstruct chains", self.reconstructs)
        assert isinstance(self._reader.network, Autoencoder)
        return Reconstructor(self._reader.network, self._reader)

    @property
    def scorer(self) -> Runner | Reconstructor:
        """What scores a continuation: a true likelihood if there is one."""
        return self.runner if self.generates else self.reconstructor

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self._reader, self._read_encoder())

    def fill(self, events: Chain, at: int, k: int = 5, **options: Unpack[FillOptions]) -> list[Candidate]:
        """k events that may be missing just before `events[at]`; at `len(events)`, that may come next."""
        return self.fill_many([events], [at], k, **options)[0]

    def fill_many(
        self, chains: Iterable[Chain], at: int | Iterable[int], k: int = 5, **options: Unpack[FillOptions]
    ) -> list[list[Candidate]]:
        """`at` is a position for each chain, or one for all."""
        self.require("be given a frame", self.has_frames or not options.get("frame"))
        pattern, request = read_options(options, k, self.runner.frames)
        gaps = [
            Gap.between(before, pattern, after, self.runner.reach)
            for before, after in self._sides(chains, at)
        ]
        return filling.fill(self.runner, gaps, request)

    def fill_sequence(
        self,
        events: Chain,
        at: int,
        length: int,
        k: int = 5,
        *,
        sample: bool = False,
        seed: int | None = None,
    ) -> list[CandidateChain]:
        """`fill` for `length` events in a row."""
        return self.fill_sequence_many([events], [at], length, k, sample=sample, seed=seed)[0]

    def fill_sequence_many(
        self,
        chains: Iterable[Chain],
        at: int | Iterable[int],
        length: int,
        k: int = 5,
        *,
        sample: bool = False,
        seed: int | None = None,
    ) -> list[list[CandidateChain]]:
        require_between("length", length, 1, MAX_SEQUENCE_LENGTH)
        require_between("k", k, 1, MAX_SEQUENCES)
        _, request = read_options({"sample": sample, "seed": seed}, k, [])
        return bridging.bridge(self.runner, self._sides(chains, at), length, request)

    def _sides(self, chains: Iterable[Chain], at: int | Iterable[int]) -> list[tuple[Chain, Chain]]:
        """Only the events near a gap matter, so a long story with many gaps is never read whole for each."""
        stories = [listed(events) for events in chains]
        if not all(stories):
            raise ShemError("A chain needs at least one event.")
        positions = list(at) if isinstance(at, Iterable) else [at] * len(stories)
        require_one_each("at", positions, stories)
        reach = self.runner.reach
        sides: list[tuple[Chain, Chain]] = []
        for events, position in zip(stories, positions, strict=True):
            require_between("at", position, 0, len(events))
            sides.append((events[max(0, position - reach) : position], events[position : position + reach]))
        return sides

    def complete(self, events: Chain, k: int = 5) -> list[list[Candidate]]:
        """For each event, up to k ways to fill its `BLANK` slots; none if it has no such slot.

        A probability here is that of the blank slots' words, given the others.
        """
        return self.complete_many([events], k)[0]

    def complete_many(self, chains: Iterable[Chain], k: int = 5) -> list[list[list[Candidate]]]:
        require_between("k", k, 1, MAX_CANDIDATES)
        stories, reach = (
            [list(map(checked_pattern, canonical(events))) for events in chains],
            self.runner.reach,
        )
        gaps = [
            Gap(events[max(0, at - reach) : at + reach + 1], min(at, reach))
            for events in stories
            for at in range(len(events))
        ]
        wanting = [gap for gap in gaps if any(gap.free) or gap.pattern.frame == BLANK]
        filled = dict(
            zip(
                map(id, wanting), filling.fill(self.runner, wanting, Request(k, completing=True)), strict=True
            )
        )
        return regroup((filled.get(id(gap), []) for gap in gaps), stories)

    def gaps(self, events: Chain) -> list[float]:
        """The probability that an event is missing just before each event, and after the last."""
        return self.gaps_many([events])[0]

    def gaps_many(self, chains: Iterable[Chain]) -> list[list[float]]:
        return gap_probabilities(self.runner, [checked_chain(events, longest=None) for events in chains])

    def rank(self, context: Chain, candidates: Iterable[Chain]) -> list[float]:
        """A score for each candidate continuation of the context. Higher is better."""
        return self.rank_many([context], [candidates])[0]

    def rank_many(
        self, contexts: Iterable[Chain], candidates: Iterable[Iterable[Chain]]
    ) -> list[list[float]]:
        stories = [checked_chain(events, "context") for events in contexts]
        options = [[checked_chain(events, "candidate") for events in offered] for offered in candidates]
        require_one_each("candidates", options, stories)
        pairs = [
            ranking.Continuation(story, events)
            for story, offered in zip(stories, options, strict=True)
            for events in offered
        ]
        return regroup(ranking.score(self.scorer, pairs), options)

    def embed(self, events: Iterable[Event]) -> np.ndarray:
        """A float32 row of unit length for each event, which its neighbours do not affect."""
        return self._embedder(canonical(events))

    def embed_many(self, chains: Iterable[Chain]) -> list[np.ndarray]:
        """`embed` for each list of events."""
        stories = [listed(events) for events in chains]
        rows = self.embed(event for events in stories for event in events)
        return np.split(rows, np.cumsum([len(events) for events in stories], dtype=int))[:-1]

    def embed_chain(self, events: Chain) -> np.ndarray:
        """One vector for a whole chain: the mean of its events' rows, at unit length."""
        return self.embed_chain_many([events])[0]

    def embed_chain_many(self, chains: Iterable[Chain]) -> np.ndarray:
        """A row for each chain."""
        return self._embedder.chains([checked_chain(events, longest=None) for events in chains])

    def export_encoder(self, folder: StrPath) -> None:
        """Write a new folder for `SentenceTransformer`, which gives an event's phrase the same vector."""
        self._embedder.export(Path(folder).resolve())

    def frames(self, events: Chain) -> ChainFrames:
        """The likeliest frame of each event, and the likeliest abstract frames of the whole chain."""
        return self.frames_many([events])[0]

    def frames_many(self, chains: Iterable[Chain]) -> list[ChainFrames]:
        network = self._reader.network
        self.require("infer frames", self.has_frames)
        assert isinstance(network, Ssdvae | PaperNetwork)
        return infer_frames(network, self._reader, [checked_chain(events) for events in chains])

    def surprise(self, events: Chain) -> list[float]:
        """For each event, minus the natural log of its probability given the events before it."""
        return self.surprise_many([events])[0]

    def surprise_many(self, chains: Iterable[Chain]) -> list[list[float]]:
        def measure(batch: list[list[Event]]) -> Iterable[list[float]]:
            events, context = self.runner.read_in_context(batch)
            rows = (-self.runner.log_probabilities(events, context, events.mask)).tolist()
            return (row[: len(chain)] for row, chain in zip(rows, batch, strict=True))

        return in_batches(measure, [checked_chain(events) for events in chains], len)
