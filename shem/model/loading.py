"""`shem.load`."""

import re
from functools import partial
from pathlib import Path

import torch

from shem.errors import ShemError
from shem.files.reading import StrPath
from shem.model import storage
from shem.model.model import Model
from shem.nn.runtime import require_device

SHIPPED_MODEL = Path(__file__).parent / "data" / "base"


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError

    try:
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.txt"]))
    except (OSError, ValueError, HfHubHTTPError) as error:
        raise ShemError(
            f"{name} is not a folder here, and the Hugging Face hub did not supply it."
        ) from error


def locate(source: StrPath | None) -> Path:
    """The folder that holds a model, downloaded if need be."""
    folder = SHIPPED_MODEL if source is None else Path(source)
    looks_like_id = isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", source)
    if looks_like_id and not folder.parent.exists():
        return _download(str(source))
    if not folder.exists():
        raise ShemError(f"There is no model folder {folder}.")
    return folder


def is_sentence_encoder(source: StrPath) -> bool:
    """Whether a folder or hub id is a sentence-transformers model, and so not one of shem's."""
    is_short_name = (
        re.fullmatch(r"(all|paraphrase|multi-qa)-[\w.-]+", str(source)) and not Path(source).exists()
    )
    return bool(is_short_name) or (locate(source) / "modules.json").is_file()


def load(source: StrPath | None = None, device: str | torch.device = "cpu") -> Model:
    """Open the model in the package, or one in a folder, or one on the Hugging Face hub ("owner/name")."""
    require_device(device)
    folder = locate(source)
    network, vocabulary, training = storage.read(folder)
    network, read_encoder = network.to(device), partial(storage.read_encoder, folder.resolve(), device)
    with storage.reading(folder):
        return Model(network, vocabulary, training, read_encoder)
