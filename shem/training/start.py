"""What a run starts from: a new network, or a saved one that is grown to fit the corpus."""

import hashlib
import logging
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import torch

from shem.corpus.cache import CorpusCache
from shem.corpus.vocabulary import OTHER, Links, Sizes, Vocabulary, build_vocabulary, extended
from shem.errors import ShemError
from shem.files.reading import StrPath
from shem.model import storage
from shem.model.loading import locate
from shem.nn.phrase_encoder import PhraseEncoder
from shem.nn.presets import AnyNetwork, build_network
from shem.nn.presets.language_model import EventNetwork
from shem.nn.presets.paper import PaperNetwork
from shem.nn.presets.ssdvae import Ssdvae
from shem.nn.words import Subwords, shipped_subwords
from shem.training.labeller import Labeller
from shem.training.settings import Settings, given_settings, resolve_settings

log = logging.getLogger(__name__)
SHIPPED = "shipped"
_FIXED_BY_MODEL = ("preset", "backbone", "relation", "shuffle_links", "network")
_OF_THE_RUN = ("seed", "precision", "patience")
_GENTLER = {"learning_rate": 5e-4, "warmup_steps": 20}


class Start(NamedTuple):
    network: AnyNetwork
    vocabulary: Vocabulary
    encoder: PhraseEncoder | None = None
    labeller: Labeller | None = None


def _corpus_vocabulary(cache: CorpusCache, settings: Settings, subwords: list[str]) -> Vocabulary:
    sizes = Sizes(*(getattr(settings.network, name) for name in Sizes._fields))
    links = Links(settings.relation, settings.seed if settings.shuffle_links else None)
    return build_vocabulary(cache, sizes, links, subwords)


def from_nothing(cache: CorpusCache, settings: Settings) -> Start:
    names, subwords = shipped_subwords()
    vocabulary = _corpus_vocabulary(cache, settings, names)
    network = build_network(
        settings.preset, settings.network, vocabulary, subwords, settings.backbone, settings.seed
    )
    return Start(network, vocabulary)


@torch.no_grad()
def _copy_into(grown: EventNetwork, network: EventNetwork, before: Vocabulary, after: Vocabulary) -> None:
    """New frames come last in their tables. A new word starts as the unlisted word that it was."""
    weights = network.state_dict()
    starts = accumulate(map(len, before.words), initial=0)
    rows = [
        start + (number if number < len(old) else OTHER)
        for start, old, new in zip(starts, before.words, after.words, strict=False)
        for number in range(len(new))
    ]
    weights["words.learned.weight"] = weights["words.learned.weight"][rows]
    for name, values in grown.state_dict().items():
        values[tuple(map(slice, weights[name].shape))] = weights[name]


class SavedModel:
    """A model to fine-tune: a folder, a hub id, or `SHIPPED`."""

    def __init__(self, source: StrPath, output: Path) -> None:
        self._folder = locate(None if source == SHIPPED else source).resolve()
        if self._folder == output:
            raise ShemError(f"{output} is the model to start from. Train into a new folder.")
        self._network, self._vocabulary, self._training = storage.read(self._folder)
        with (self._folder / storage.WEIGHTS).open("rb") as weights:
            self.fingerprint = hashlib.file_digest(weights, "sha256").hexdigest()[:24]

    def settings(self, config: StrPath | None, overrides: Mapping[str, Any]) -> Settings:
        """The model's own, with a gentler rate, unless others are given."""
        own = self._training.get("settings", {})
        own = own | {
            "network": own.get("network", {}) | {"finds_gaps": self._network.architecture.finds_gaps}
        }
        gentler = {name: min(value, own.get(name, value)) for name, value in _GENTLER.items()}
        inherited = {name: value for name, value in own.items() if name not in _OF_THE_RUN}
        before = resolve_settings(None, inherited | gentler)
        after = resolve_settings(None, before.model_dump(), given_settings(config, overrides))
        for name in _FIXED_BY_MODEL:
            if getattr(before, name) != getattr(after, name):
                raise ShemError(f"{name} comes from the model that training starts from. Leave it out.")
        return after

    def _grown(self, network: EventNetwork, vocabulary: Vocabulary, settings: Settings) -> AnyNetwork:
        subwords = Subwords(network.words.codes, network.words.step)
        backbone = None if network.backbone is None else str(self._folder / storage.BACKBONE)
        grown = build_network(
            settings.preset, settings.network, vocabulary, subwords, backbone, settings.seed
        )
        assert isinstance(grown, EventNetwork)
        _copy_into(grown, network, self._vocabulary, vocabulary)
        return grown

    def start(self, cache: CorpusCache, settings: Settings) -> Start:
        network, vocabulary = self._network, self._vocabulary
        if isinstance(network, EventNetwork):
            found = _corpus_vocabulary(cache, settings, vocabulary.subwords)
            vocabulary = extended(vocabulary, found, settings.relation)
            network = self._grown(network, vocabulary, settings)
        elif unknown := set(cache.frames) - set(vocabulary.frames):
            log.warning("%d frames of the corpus are not the model's, and are not learned.", len(unknown))
        labeller = (
            Labeller(network, vocabulary, cache) if isinstance(network, Ssdvae | PaperNetwork) else None
        )
        return Start(network, vocabulary, storage.read_encoder(self._folder), labeller)
