"""The network's size, and the weight of each loss."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Objective = Literal["both", "reconstruction", "contrastive"]
_LEFT_OUT = {
    "reconstruction": ("latent_contrast", "event_contrast", "order", "gaps"),
    "contrastive": ("base_rebuild", "abstract_rebuild", "base_kl", "abstract_kl", "frames", "projection"),
}


class Section(BaseModel):
    """A group of settings: checked when made, and never changed."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Architecture(Section):
    width: int = Field(256, ge=16, le=4096, multiple_of=16)
    depth: int = Field(1, ge=1, le=24)
    abstract_frames: int = Field(3, ge=1, le=32)
    reach: int = Field(4, ge=1, le=32)
    verbs: int = Field(3000, ge=1)
    participants: int = Field(12000, ge=1)
    modifiers: int = Field(60, ge=1)
    frames: int | None = Field(None, ge=1)
    finds_gaps: bool = True
    lexical: bool = False
    word_width: int = Field(300, ge=1, le=4096)
    frame_width: int = Field(500, ge=1, le=4096)

    @property
    def output_width(self) -> int:
        return self.width // 2

    @property
    def key_width(self) -> int:
        return self.width // 8


class LossWeights(Section):
    base_rebuild: Weight = 1.0
    abstract_rebuild: Weight = 0.5
    base_kl: Weight = 1.0
    abstract_kl: Weight = 0.1
    frames: Weight = 2.0
    projection: Weight = 0.2
    latent_contrast: Weight = 0.2
    event_contrast: Weight = 3.0
    order: Weight = 2.0
    gaps: Weight = 6.0
    prototypes: Weight = 0.3
    masked_words: Weight = 1.0
    codebook: Weight = 1.0
    spread: Weight = 2.0
    commitment: Weight = 0.25
    parent_commitment: Weight = 0.15

    def under(self, objective: Objective) -> dict[str, float]:
        """The weights that are not zero, less those that the objective leaves out."""
        return {name: weight for name, weight in self if weight and name not in _LEFT_OUT.get(objective, ())}
