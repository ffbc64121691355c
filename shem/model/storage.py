"""The model on disk: safetensors, JSON and a card. Loading runs no stored code."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError

from shem.corpus.vocabulary import Vocabulary
from shem.errors import ShemError
from shem.files import read_manifest, staged, write_json
from shem.model.card import model_card
from shem.nn.network import Network
from shem.nn.settings import Architecture
from shem.nn.words import Subwords

FORMAT_VERSION = 1
CONFIG = "config.json"
_WEIGHTS = "model.safetensors"
_VOCABULARY = "vocabulary.json"


def read_config(folder: Path) -> dict[str, Any]:
    return read_manifest(folder / CONFIG, "model", FORMAT_VERSION)


def save(folder: Path, network: Network, vocabulary: Vocabulary, training: dict[str, Any]) -> None:
    """Write a new folder whole, or give newer weights to one that the same run wrote."""
    if (folder / CONFIG).exists():
        _write_changing_files(folder, network, vocabulary, training)
        return
    with staged(folder) as draft:
        draft.mkdir()
        (draft / _VOCABULARY).write_text(json.dumps(asdict(vocabulary), separators=(",", ":")))
        _write_changing_files(draft, network, vocabulary, training)


def _write_changing_files(
    folder: Path, network: Network, vocabulary: Vocabulary, training: dict[str, Any]
) -> None:
    with staged(folder / _WEIGHTS) as draft:
        draft.write_bytes(safetensors.torch.save(network.state_dict()))
    with staged(folder / "README.md") as draft:
        draft.write_text(model_card(vocabulary, training), encoding="utf-8")
    header = {"format": "shem-model", "format_version": FORMAT_VERSION, "preset": "base"}
    write_json(folder / CONFIG, header | {"network": network.architecture.model_dump(), "training": training})


def read(folder: Path) -> tuple[Network, Vocabulary, dict[str, Any]]:
    """The network, its vocabulary, and the record of its training."""
    config = read_config(folder)
    try:
        vocabulary = Vocabulary(**json.loads((folder / _VOCABULARY).read_bytes()))
        weights = safetensors.torch.load_file(folder / _WEIGHTS)
        subwords = Subwords(weights["words.codes"], weights["words.step"])
        network = Network.seeded(Architecture(**config["network"]), vocabulary, subwords)
        network.load_state_dict(weights)
        return network, vocabulary, config["training"]
    except (OSError, SafetensorError, ValueError, LookupError, TypeError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise ShemError(f"The model in {folder} is damaged or incomplete ({cause}).") from error
