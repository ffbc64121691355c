"""Builds the network of each preset, and gives its losses."""

from typing import Literal

import torch
from torch import Tensor

from shem.corpus.batches import Batch
from shem.corpus.vocabulary import Vocabulary
from shem.nn.backbone import Backbone
from shem.nn.bart import Bart, BartNetwork
from shem.nn.losses import base_losses
from shem.nn.network import Network
from shem.nn.settings import Architecture
from shem.nn.swcc import SwccNetwork
from shem.nn.words import Subwords

Preset = Literal["base", "bart", "swcc"]
AnyNetwork = Network | BartNetwork | SwccNetwork


def build_network(
    preset: Preset,
    architecture: Architecture,
    vocabulary: Vocabulary,
    subwords: Subwords | None,
    backbone: str | None = None,
    seed: int = 0,
) -> AnyNetwork:
    """A new network, made without disturbing the caller's random numbers. Only `base` reads subwords."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        match preset, subwords, backbone:
            case "base", Subwords() as table, _:
                return Network(architecture, vocabulary, table, Backbone(backbone) if backbone else None)
            case "bart", _, str(source):
                return BartNetwork(architecture, vocabulary, Bart(source))
            case "swcc", _, str(source):
                return SwccNetwork(architecture, Backbone(source))
    raise ValueError(f"the preset {preset!r} is unknown, or lacks its pretrained part")


def losses(network: AnyNetwork, batch: Batch, noise: torch.Generator) -> dict[str, Tensor]:
    """Terms named as in `LossWeights`. All randomness but a backbone's dropout comes from `noise`."""
    return (
        base_losses(network, batch, noise) if isinstance(network, Network) else network.losses(batch, noise)
    )
