"""SEM's settings. The fields' defaults are those of 2020, and a preset changes some of them."""

from typing import Any, Literal

from pydantic import Field

from shem.errors import ShemError, unknown_name
from shem.segmentation.method import Settings

_SEM2: dict[str, Any] = {
    "equal_counts": True,
    "generic": True,
    "from_last_scene": True,
    "per_dimension": True,
    "hidden": 15,
    "window": 4,
    "epochs": 1,
    "learning_rate": 1e-3,
    "stickiness": 5e5,
    "concentration": 0.1,
}
_GATED = _SEM2 | {"stickiness": 1, "concentration": 0.01}
PRESETS: dict[str, dict[str, Any]] = {
    "default": {"stickiness": 100, "concentration": 0.1, "variance": 0.4, "epochs": 5, "equal_counts": True},
    "original": {},
    "toy": {
        "stickiness": 10,
        "concentration": 0.01,
        "variance": 0.4,
        "new_likelihood": 0,
        "halve_variance": True,
    },
    "community": {
        "stickiness": 1e5,
        "concentration": 0.01,
        "confidence": 1,
        "variance": 1,
        "window": 5,
        "epochs": 1,
        "new_likelihood": -10.5,
        "halve_variance": True,
    },
    "video": {"stickiness": 1e4, "concentration": 0.1, "window": 4},
    "sem2": _SEM2,
    "sem2-error": _GATED | {"gate": "error", "gate_threshold": 0.43},
    "sem2-uncertainty": _GATED | {"gate": "uncertainty", "gate_threshold": 0.003},
}


class SemSettings(Settings):
    preset: str = "default"
    stickiness: float = Field(1, ge=0)  # λ
    concentration: float = Field(10, gt=0)  # α
    confidence: float = Field(10, gt=0)  # ν₀, the weight of the prior on a schema's variance
    variance: float = Field(0.06, gt=0)  # s₀, its scale
    new_likelihood: float | None = None  # ℓ₀; None is the scene's log-density under that prior
    halve_variance: bool = False  # a slip in the first published code, on which its figures rest
    network: Literal["gru", "lstm", "mlp", "linear"] = "gru"
    hidden: int | None = Field(None, ge=1, le=1024)  # None is the scenes' width
    window: int = Field(3, ge=1, le=100)
    epochs: int = Field(10, ge=1, le=1000)
    learning_rate: float = Field(0.01, gt=0, le=1)
    dropout: float = Field(0.5, ge=0, lt=1)
    equal_counts: bool = False
    generic: bool = False
    from_last_scene: bool = False
    per_dimension: bool = False
    gate: Literal["error", "uncertainty"] | None = None
    gate_threshold: float = 0
    max_schemas: int = Field(100, ge=1)
    seed: int = Field(0, ge=0, lt=2**63)

    def __init__(self, preset: str = "default", **changes: Any) -> None:
        if preset not in PRESETS:
            raise ShemError(unknown_name("preset", str(preset), PRESETS))
        # Each signal has a threshold of its own scale.
        gated = PRESETS.get(f"sem2-{changes.get('gate')}", {})
        threshold = {"gate_threshold": gated["gate_threshold"]} if gated else {}
        super().__init__(**PRESETS[preset] | threshold | changes, preset=preset)
