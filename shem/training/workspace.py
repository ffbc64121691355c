"""The folder beside a model, which holds its run's lock, logs and checkpoint."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from pytorch_lightning.plugins.io import TorchCheckpointIO

from shem.errors import ShemError, differences
from shem.files.reading import StrPath
from shem.files.writing import remove, require_vacant, staged
from shem.model import storage

_SOURCES = {"corpus": "was trained on another corpus", "start": "started from another model"}


class Busy(ShemError):
    """Another process is at the same work."""


@contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path, blocking=wait):
            yield
    except Timeout as error:
        raise Busy(f"Another run is training in {path.parent}.") from error


class WholeCheckpoints(TorchCheckpointIO):
    """Lightning's own is copied in from the temporary folder, so a kill can leave half of it."""

    def __init__(self, origin: dict[str, Any]) -> None:
        self._origin = origin

    def save_checkpoint(self, checkpoint: dict[str, Any], path: StrPath, storage_options: Any = None) -> None:
        with staged(Path(path)) as draft, draft.open("wb") as file:
            try:
                torch.save(checkpoint | {"origin": self._origin}, file)
            except RuntimeError as error:
                # torch hides a failed write behind its failure to close the archive.
                raise error.__context__ or error from None
            file.flush()
            os.fsync(file.fileno())


class Workspace:
    def __init__(self, model: Path) -> None:
        self.model, self.folder = model, model.with_name(f"{model.name}.training")
        self.checkpoint = self.folder / "last.ckpt"

    def can_resume(self, origin: dict[str, Any]) -> bool:
        """False for a new run. Only the run that made a model may write over it."""
        if not (self.model / storage.CONFIG).exists():
            require_vacant(self.model)
            return False
        before = storage.read_config(self.model).get("training", {})
        for source, complaint in _SOURCES.items():
            if before.get(source) != origin[source]:
                raise ShemError(f"{self.model} {complaint}. Choose a new folder.")
        then, now = ({"processes": run.get("processes")} | run["settings"] for run in (before, origin))
        if changed := differences(then, now):
            raise ShemError(f"{self.model} has other settings: {changed}. Choose a new folder.")
        try:
            stored = torch.load(self.checkpoint, map_location="cpu", weights_only=True, mmap=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
            raise ShemError(
                f"{self.model} cannot resume: {self.checkpoint} is gone or damaged. Choose a new folder."
            ) from error
        if stored.get("origin") != origin:
            raise ShemError(
                f"{self.model} cannot resume: {self.checkpoint} is another run's. Choose a new folder."
            )
        return True

    def _remove_drafts(self) -> None:
        """Those that a killed run left."""
        drafts = [*self.model.parent.glob(f".{escape(self.model.name)}.[0-9]*.partial")]
        for draft in [*drafts, *self.folder.glob(".*.partial"), *self.model.glob(".*.partial")]:
            remove(draft)

    @contextmanager
    def held(self, origin: dict[str, Any], resuming: bool) -> Iterator[None]:
        with locked(self.folder / "lock"):
            if self.can_resume(origin) != resuming:
                raise ShemError(f"{self.model} changed while this run was starting. Run it again.")
            self._remove_drafts()
            yield
