"""The model on disk: safetensors, JSON and a card. Loading runs no stored code."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from safetensors import SafetensorError

from shem.corpus.vocabulary import Vocabulary
from shem.errors import ShemError
from shem.files.manifest import read_manifest
from shem.files.writing import staged, write_json
from shem.model.card import model_card
from shem.model.weights import compacted, expanded, read_weights, write_weights
from shem.nn.phrase_encoder import PhraseArchitecture, PhraseEncoder
from shem.nn.presets import EVENT_NETWORKS, AnyNetwork, build_network
from shem.nn.settings import Architecture
from shem.nn.words import Subwords, shipped_subwords

FORMAT_VERSION = 2
CONFIG = "config.json"
WEIGHTS = "model.safetensors"
_VOCABULARY = "vocabulary.json"
BACKBONE = "backbone"
_ENCODER, _ENCODER_WEIGHTS = "encoder.json", "encoder.safetensors"
_SUBWORDS = "words.codes", "words.step"


def read_config(folder: Path) -> dict[str, Any]:
    return read_manifest(folder / CONFIG, "model", FORMAT_VERSION)


def _is_backbone(name: str) -> bool:
    """Those weights are in a folder of their own, as their library writes it."""
    return name.startswith(f"{BACKBONE}.")


def save(
    folder: Path,
    network: AnyNetwork,
    vocabulary: Vocabulary,
    training: dict[str, Any],
    *,
    compact: bool = False,
    encoder: PhraseEncoder | None = None,
) -> None:
    """Write a new folder whole, or give newer weights to one that the same run wrote.

    The model in the package is `compact`: its matrices have eight bits, and it shares the package's subwords.
    """
    weights = {name: values for name, values in network.state_dict().items() if not _is_backbone(name)}
    weights = compacted({n: v for n, v in weights.items() if n not in _SUBWORDS}) if compact else weights
    config = {
        "format": "shem-model",
        "format_version": FORMAT_VERSION,
        "preset": network.preset,
        "backbone": network.backbone is not None,
        "network": network.architecture.model_dump(),
        "training": training,
    }

    kept = replace(vocabulary, subwords=[]) if compact else vocabulary
    words = json.dumps(asdict(kept), separators=(",", ":"))

    def write_changing_files(place: Path) -> None:
        if network.backbone is not None:
            _replace_files(place / BACKBONE, network.backbone.save)
        write_weights(place / WEIGHTS, weights, words)
        write_json(place / CONFIG, config)

    if (folder / CONFIG).exists():
        write_changing_files(folder)
        return
    with staged(folder) as draft:
        draft.mkdir()
        (draft / _VOCABULARY).write_text(words)
        (draft / "README.md").write_text(model_card(network.preset, vocabulary, training), encoding="utf-8")
        write_changing_files(draft)
        if encoder is not None:
            save_encoder(draft, encoder)


def _replace_files(folder: Path, write: Callable[[Path], None]) -> None:
    """Each file is whole at every moment, though `write` may not see to that."""
    with TemporaryDirectory(dir=folder.parent, prefix=".", suffix=".partial") as scratch:
        write(Path(scratch))
        for path in filter(Path.is_file, list(Path(scratch).rglob("*"))):
            destination = folder / path.relative_to(scratch)
            destination.parent.mkdir(parents=True, exist_ok=True)
            path.replace(destination)


def save_encoder(folder: Path, encoder: PhraseEncoder) -> None:
    """Give a saved model an encoder to embed with, in eight bits."""
    described = {"network": encoder.architecture.model_dump(), "subwords": encoder.subwords}
    config = json.dumps(described, separators=(",", ":"))
    write_weights(folder / _ENCODER_WEIGHTS, compacted(encoder.state_dict()), config)
    with staged(folder / _ENCODER) as draft:
        draft.write_text(config)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        SafetensorError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise ShemError(f"The model in {folder} is damaged or incomplete ({cause}).") from error


def read(folder: Path) -> tuple[AnyNetwork, Vocabulary, dict[str, Any]]:
    """The network, its vocabulary, and the record of its training."""
    config = read_config(folder)
    with reading(folder):
        words = (folder / _VOCABULARY).read_text("utf-8")
        vocabulary, weights = Vocabulary(**json.loads(words)), read_weights(folder / WEIGHTS, words)
        if not vocabulary.subwords:
            names, shared = shipped_subwords()
            vocabulary = replace(vocabulary, subwords=names)
            weights = expanded(weights) | dict(zip(_SUBWORDS, shared, strict=True))
        subwords = (
            Subwords(*(weights[name] for name in _SUBWORDS)) if config["preset"] in EVENT_NETWORKS else None
        )
        # Format 1 had no gap scorer, and no setting for one.
        architecture = Architecture(**{"finds_gaps": config["format_version"] > 1} | config["network"])
        backbone = str((folder / BACKBONE).resolve(strict=True)) if config.get("backbone") else None
        network = build_network(config["preset"], architecture, vocabulary, subwords, backbone)
        pretrained = {name: values for name, values in network.state_dict().items() if _is_backbone(name)}
        network.load_state_dict(weights | pretrained)
        return network, vocabulary, config["training"]


def read_encoder(folder: Path, device: str | torch.device = "cpu") -> PhraseEncoder | None:
    """None for a model that embeds with its network."""
    if not (folder / _ENCODER).exists() and not (folder / _ENCODER_WEIGHTS).exists():
        return None
    with reading(folder), torch.random.fork_rng(devices=[]):
        config = json.loads(described := (folder / _ENCODER).read_text("utf-8"))
        encoder = PhraseEncoder(PhraseArchitecture(**config["network"]), config["subwords"])
        encoder.load_state_dict(expanded(read_weights(folder / _ENCODER_WEIGHTS, described)))
        return encoder.to(device)
