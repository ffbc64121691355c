"""Files of weights: checked when read, and in eight bits for the package."""

import zlib
from pathlib import Path

import safetensors.torch
import torch
from safetensors import safe_open
from torch import Tensor

from shem.files.writing import staged


def _checksum(weights: dict[str, Tensor], described: str) -> str:
    checksum = zlib.crc32(described.strip().encode())
    for name in sorted(weights):
        checksum = zlib.crc32(weights[name].cpu().flatten().view(torch.uint8).numpy().data, checksum)
    return f"{checksum:08x}"


def write_weights(path: Path, weights: dict[str, Tensor], described: str = "") -> None:
    """The checksum also covers `described`, such as a vocabulary.

    It is kept in the same file, so that training replaces both at once.
    """
    with staged(path) as draft:
        draft.write_bytes(safetensors.torch.save(weights, {"crc32": _checksum(weights, described)}))


def read_weights(path: Path, described: str = "") -> dict[str, Tensor]:
    """A file that has no checksum, as other programs write them, must at least be finite."""
    with safe_open(path, "pt") as file:
        weights, stored = {name: file.get_tensor(name) for name in file.offset_keys()}, file.metadata() or {}
    if "crc32" in stored:
        if stored["crc32"] != _checksum(weights, described):
            raise ValueError(f"{path.name} or its vocabulary has changed since it was saved")
    elif not all(values.isfinite().all() for values in weights.values() if values.is_floating_point()):
        raise ValueError(f"{path.name} holds numbers that are not finite")
    return weights


def compacted(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each row of a matrix becomes whole multiples of a step, which is stored under NAME.step."""
    kept = dict(weights)
    for name in [name for name, values in kept.items() if values.ndim == 2]:
        kept[f"{name}.step"] = step = kept[name].abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
        kept[name] = (kept[name] / step).round().to(torch.int8)
    return kept


def expanded(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: stored[name] * stored.get(f"{name}.step", 1) for name in stored if not name.endswith(".step")
    }
