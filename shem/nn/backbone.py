"""A pretrained sentence encoder that reads events as phrases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from shem.errors import ShemError


@contextmanager
def loading(source: str, advice: str = "") -> Iterator[None]:
    """Around the loading of a pretrained model."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ShemError(
            f"Cannot load the pretrained model {source}: {cause.rstrip('.')}. {advice}".strip()
        ) from error


class Backbone(nn.Module):
    """Any model that sentence-transformers loads, with unit-length output."""

    def __init__(self, source: str) -> None:
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import Normalize

        super().__init__()
        with loading(source):
            self.model = SentenceTransformer(source, device="cpu").float()
        if not isinstance(self.model[-1], Normalize):
            self.model.append(Normalize())
        self.model.default_prompt_name = None
        self.width = int(self.model.get_embedding_dimension() or 0)

    def features(self, texts: Sequence[str]) -> dict[str, Any]:
        from sentence_transformers.util import batch_to_device

        return batch_to_device(self.model.preprocess(list(texts)), self.model.device)

    def forward(self, texts: Sequence[str]) -> Tensor:
        return self.model(self.features(texts))["sentence_embedding"]

    def save(self, folder: Path) -> None:
        """As a folder that `SentenceTransformer` loads."""
        self.model.save(str(folder), create_model_card=False)
