"""The model on disk: safetensors, JSON and a card. Loading runs no stored code."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from shem.corpus.vocabulary import Vocabulary
from shem.errors import ShemError
from shem.files import read_manifest, staged, write_json
from shem.model.card import model_card
from shem.nn.network import Network
from shem.nn.settings import Architecture
from shem.nn.words import Subwords, shipped_subwords

FORMAT_VERSION = 2
CONFIG = "config.json"
_WEIGHTS = "model.safetensors"
_VOCABULARY = "vocabulary.json"
_SUBWORDS = "words.codes", "words.step"


def read_config(folder: Path) -> dict[str, Any]:
    return read_manifest(folder / CONFIG, "model", FORMAT_VERSION)


def save(
    folder: Path, network: Network, vocabulary: Vocabulary, training: dict[str, Any], *, compact: bool = False
) -> None:
    """Write a new folder whole, or give newer weights to one that the same run wrote.

    The model in the package is `compact`: its matrices have eight bits, and it shares the package's subwords.
    """
    weights = _compacted(network.state_dict()) if compact else network.state_dict()
    header = {"format": "shem-model", "format_version": FORMAT_VERSION, "preset": "base"}
    config = header | {"network": network.architecture.model_dump(), "training": training}

    def write_changing_files(place: Path) -> None:
        with staged(place / _WEIGHTS) as draft:
            draft.write_bytes(safetensors.torch.save(weights))
        with staged(place / "README.md") as draft:
            draft.write_text(model_card(vocabulary, training), encoding="utf-8")
        write_json(place / CONFIG, config)

    if (folder / CONFIG).exists():
        write_changing_files(folder)
        return
    with staged(folder) as draft:
        draft.mkdir()
        words = replace(vocabulary, subwords=[]) if compact else vocabulary
        (draft / _VOCABULARY).write_text(json.dumps(asdict(words), separators=(",", ":")))
        write_changing_files(draft)


def _compacted(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each row of a matrix becomes whole multiples of a step, which is stored under NAME.step."""
    kept = {name: values for name, values in weights.items() if name not in _SUBWORDS}
    for name in [name for name, values in kept.items() if values.ndim == 2]:
        kept[f"{name}.step"] = step = kept[name].abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
        kept[name] = (kept[name] / step).round().to(torch.int8)
    return kept


def _expanded(vocabulary: Vocabulary, stored: dict[str, Tensor]) -> tuple[Vocabulary, dict[str, Tensor]]:
    names, subwords = shipped_subwords()
    weights = {
        name: stored[name] * stored.get(f"{name}.step", 1) for name in stored if not name.endswith(".step")
    }
    return replace(vocabulary, subwords=names), weights | dict(zip(_SUBWORDS, subwords, strict=True))


def read(folder: Path) -> tuple[Network, Vocabulary, dict[str, Any]]:
    """The network, its vocabulary, and the record of its training."""
    config = read_config(folder)
    try:
        vocabulary = Vocabulary(**json.loads((folder / _VOCABULARY).read_bytes()))
        weights = safetensors.torch.load_file(folder / _WEIGHTS)
        if not vocabulary.subwords:
            vocabulary, weights = _expanded(vocabulary, weights)
        subwords = Subwords(*(weights[name] for name in _SUBWORDS))
        # Format 1 had no gap scorer, and no setting for one.
        architecture = Architecture(**{"finds_gaps": config["format_version"] > 1} | config["network"])
        network = Network.seeded(architecture, vocabulary, subwords)
        network.load_state_dict(weights)
        return network, vocabulary, config["training"]
    except (OSError, SafetensorError, ValueError, LookupError, TypeError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise ShemError(f"The model in {folder} is damaged or incomplete ({cause}).") from error
