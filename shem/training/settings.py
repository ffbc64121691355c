"""Everything that decides what a training run learns."""

import json
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

import yaml
from pydantic import Field, ValidationError, field_validator, model_validator

import frames
from shem.errors import ShemError, unknown_name
from shem.files.reading import StrPath, read_text
from shem.nn.presets import Preset
from shem.nn.settings import Architecture, LossWeights, Objective, Section


class Settings(Section):
    """docs/training.md explains each."""

    preset: Preset = "base"
    backbone: str | None = Field(None, min_length=1)
    objective: Objective = "both"
    observe: float = Field(0.7, ge=0, le=1)
    relation: str = "inheritance"
    shuffle_links: bool = False
    seed: int = Field(0, ge=0, lt=2**32)
    chain_length: int = Field(5, ge=2, le=32)
    batch_size: int = Field(128, ge=2, le=1024)
    accumulate: int = Field(1, ge=1, le=1024)
    learning_rate: float = Field(2e-3, gt=0, le=1)
    backbone_learning_rate: float = Field(2e-5, gt=0, le=1)
    weight_decay: float = Field(0.05, ge=0, le=1)
    clip: float | None = Field(None, gt=0, allow_inf_nan=False)
    warmup_steps: int = Field(100, ge=1)
    validate_every: int = Field(500, ge=1)
    validation_chains: int = Field(3000, ge=2)
    patience: int = Field(5, ge=1)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    network: Architecture = Architecture()
    weights: LossWeights = LossWeights()

    @field_validator("relation")
    @classmethod
    def _known_relation(cls, relation: str) -> str:
        if relation.lower() not in frames.PROJECTIONS:
            raise ShemError(unknown_name("relation", relation, frames.PROJECTIONS))
        return relation.lower()

    @field_validator("backbone", mode="before")
    @classmethod
    def _path_as_text(cls, backbone: object) -> object:
        return str(backbone) if isinstance(backbone, Path) else backbone

    @model_validator(mode="after")
    def _suits_preset(self) -> "Settings":
        if self.preset == "paper" and self.backbone is not None:
            raise ShemError("The paper preset takes no backbone. For the published one, use the preset bart.")
        if self.preset in ("bart", "swcc") and self.backbone is None:
            raise ShemError(f"The {self.preset} preset needs a backbone.")
        if self.preset == "swcc" and self.objective != "both":
            raise ShemError("swcc has no reconstruction to choose. Set its losses under weights.")
        if self.objective == "contrastive" and self.preset not in ("base", "bart"):
            raise ShemError(f"The {self.preset} preset has no contrastive loss.")
        if self.network.lexical and self.preset not in ("base", "paper"):
            raise ShemError(f"Only base and paper have a lexical variant, and the preset is {self.preset}.")
        return self


# A pretrained encoder is far slower than the rest, so its steps and validations are smaller.
_WITH_BACKBONE = {"batch_size": 32, "validate_every": 200, "validation_chains": 256}
_PUBLISHED_WEIGHTS = dict.fromkeys(["base_kl", "abstract_kl", "frames", "projection"], 0.1) | {
    "base_rebuild": 1,
    "abstract_rebuild": 1,
}
_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "batch_size": 64,
        "accumulate": 8,
        "learning_rate": 1e-3,
        "weight_decay": 0,
        "clip": 5,
        "warmup_steps": 1,
        "validate_every": 50,
        "validation_chains": 512,
        "network": {"width": 512, "depth": 2, "frames": 500}
        | {"verbs": 4000, "participants": 35_900, "modifiers": 100},
        "weights": _PUBLISHED_WEIGHTS,
    },
    "bart": {
        "backbone": "facebook/bart-base",
        "relation": "all",
        "batch_size": 16,
        "accumulate": 32,
        "learning_rate": 2e-5,
        "weight_decay": 0,
        "warmup_steps": 1,
        "validate_every": 20,
        "network": {"abstract_frames": 1},
        "weights": _PUBLISHED_WEIGHTS | {"latent_contrast": 20},
    },
    "swcc": {
        "backbone": "google-bert/bert-base-uncased",
        "batch_size": 256,
        "weights": {"event_contrast": 1},
    },
}

_PARSERS: dict[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomllib.loads}
SECTIONS: dict[str, type[Section]] = {"network": Architecture, "weights": LossWeights}


def _read_config(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        values = _PARSERS.get(path.suffix.lower(), yaml.safe_load)(text) or {}
    except (ValueError, yaml.YAMLError) as error:
        raise ShemError(f"{path}: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise ShemError(f"{path}: expected settings such as 'observe: 0.5' (YAML, JSON, or a .toml file).")
    return values


def _merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. Names may be in any case, and have hyphens as the options do."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for written, value in layer.items():
            name = str(written).strip().lower().replace("-", "_")
            earlier = merged.get(name)
            if isinstance(value, Mapping):
                value = _merged(earlier if isinstance(earlier, Mapping) else {}, value)
            merged[name] = value
    return merged


def given_settings(config: StrPath | None, *overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a file and then of each of `overrides`, not yet checked."""
    return _merged({} if config is None else _read_config(Path(config)), *overrides)


def resolve_settings(config: StrPath | None, *overrides: Mapping[str, Any]) -> Settings:
    """The defaults, then the preset's, then those that are given."""
    given = given_settings(config, *overrides)
    preset = given["preset"] = str(given.get("preset", "base")).lower()
    if preset not in get_args(Preset):
        raise ShemError(unknown_name("preset", preset, get_args(Preset)))
    defaults = _PRESETS.get(preset, {})
    try:
        return Settings(
            **_merged(_WITH_BACKBONE if (defaults | given).get("backbone") else {}, defaults, given)
        )
    except ValidationError as error:
        raise ShemError(" ".join(map(_complaint, error.errors()))) from error


def _complaint(problem: Mapping[str, Any]) -> str:
    reason = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return reason
    *sections, name = map(str, problem["loc"])
    if problem["type"] == "extra_forbidden":
        known = SECTIONS[sections[0]] if sections else Settings
        return unknown_name(" ".join([*sections, "setting"]), name, known.model_fields)
    return f"Cannot set {'.'.join([*sections, name])} to {problem['input']!r}. {reason.rstrip('.')}" + "." * (
        reason[-1] != "?"
    )
