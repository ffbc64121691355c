"""Builds the network of each preset.

Each has `losses(batch, noise, wanted)`, which gives terms named as in `LossWeights`, and may leave out those
that are not wanted. All their randomness but a backbone's dropout comes from `noise`.
"""

from typing import Literal

from shem.corpus.vocabulary import Vocabulary
from shem.nn.backbone import Backbone
from shem.nn.presets.bart import Bart, BartNetwork
from shem.nn.presets.base import Network
from shem.nn.presets.haqae import Haqae
from shem.nn.presets.language_model import LanguageModel
from shem.nn.presets.paper import PaperNetwork
from shem.nn.presets.ssdvae import Ssdvae
from shem.nn.presets.swcc import SwccNetwork
from shem.nn.runtime import seeded
from shem.nn.settings import Architecture
from shem.nn.words import Subwords

Preset = Literal["base", "paper", "ssdvae", "haqae", "lm", "bart", "swcc"]
AnyNetwork = LanguageModel | Haqae | PaperNetwork | BartNetwork | SwccNetwork
EVENT_NETWORKS: dict[str, type[LanguageModel | Haqae]] = {
    "base": Network,
    "ssdvae": Ssdvae,
    "haqae": Haqae,
    "lm": LanguageModel,
}
"""The presets on the encoders and decoder of `base`. Only these keep the subwords."""


def build_network(
    preset: str,
    architecture: Architecture,
    vocabulary: Vocabulary,
    subwords: Subwords | None,
    backbone: str | None = None,
    seed: int = 0,
) -> AnyNetwork:
    """A new network, made without disturbing the caller's random numbers."""
    with seeded(seed):
        match preset, subwords, backbone:
            case _, Subwords() as table, _ if preset in EVENT_NETWORKS:
                return EVENT_NETWORKS[preset](
                    architecture, vocabulary, table, Backbone(backbone) if backbone else None
                )
            case "paper", _, None:
                return PaperNetwork(architecture, vocabulary, subwords)
            case "bart", _, str(source):
                return BartNetwork(architecture, vocabulary, Bart(source))
            case "swcc", _, str(source):
                return SwccNetwork(architecture, Backbone(source))
    raise ValueError(f"the preset {preset!r} is unknown, or lacks its pretrained part")
