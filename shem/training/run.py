"""`shem.train`: from a corpus to a saved model."""

import logging
import math
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from pytorch_lightning import Trainer
from pytorch_lightning.loggers import TensorBoardLogger
from pytorch_lightning.utilities.exceptions import SIGTERMException
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from shem.corpus.storage import Corpus
from shem.errors import ShemError
from shem.files import StrPath, require_vacant
from shem.model import storage
from shem.nn.presets import build_network
from shem.nn.words import shipped_subwords
from shem.training.callbacks import KeepBest, Limits, Pace
from shem.training.data import ChainData
from shem.training.module import LOG_EVERY, ShemModule
from shem.training.settings import Settings, resolve_settings

_MIN_STEPS_BETWEEN_VALIDATIONS = 50


@dataclass(frozen=True)
class TrainingReport:
    """`chains_seen` and `steps` count from the first run; the speed and `seconds` are this run's."""

    chains_seen: int
    chains_per_second: float
    steps: int
    best_step: int
    validation_loss: float
    stopped_early: bool
    precision: str
    seconds: float


def has_fast_bfloat16() -> bool:
    """Elsewhere bfloat16 is emulated, and several times slower than float32."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def _can_resume(folder: Path, checkpoint: Path, origin: dict[str, Any]) -> bool:
    """False for a new run. Only the run that made a model may write over it."""
    if not (folder / storage.CONFIG).exists():
        require_vacant(folder)
        return False
    before = storage.read_config(folder).get("training", {})
    if before.get("corpus") != origin["corpus"]:
        raise ShemError(f"{folder} was trained on another corpus. Choose a new folder.")
    changed = [
        f"{name} was {before['settings'].get(name)}, not {value}"
        for name, value in origin["settings"].items()
        if before["settings"].get(name) != value
    ]
    if changed:
        raise ShemError(f"{folder} has other settings: {'; '.join(changed)}. Choose a new folder.")
    try:
        torch.load(checkpoint, map_location="cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
        raise ShemError(
            f"{folder} cannot resume: {checkpoint} is gone or damaged. Choose a new folder."
        ) from error
    return True


@contextmanager
def _only_run_in(workspace: Path) -> Iterator[None]:
    workspace.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(workspace / "lock", blocking=False):
            yield
    except Timeout as error:
        raise ShemError(f"Another run is training into {workspace.with_suffix('')}.") from error


@contextmanager
def _tame_lightning() -> Iterator[None]:
    """Hides banners about choices that users cannot change, and does not let SIGTERM pass for success."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PossibleUserWarning)
            warnings.filterwarnings("ignore", category=FutureWarning, message=".*LeafSpec")
            yield
    except SIGTERMException:
        sys.exit(128 + signal.SIGTERM)
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _new_module(corpus: Corpus, settings: Settings) -> tuple[ShemModule, ChainData]:
    names, subwords = shipped_subwords()
    data = ChainData(corpus, settings, names)
    network = build_network(
        settings.preset, settings.network, data.vocabulary, subwords, settings.backbone, settings.seed
    )
    return ShemModule(network, settings), data


def train(
    corpus: StrPath,
    output: StrPath,
    *,
    max_time: float | None = None,
    max_steps: int | None = None,
    config: StrPath | None = None,
    progress: bool = True,
    **settings: Any,
) -> TrainingReport:
    """Train until validation stops improving, or for `max_time` seconds, or up to step `max_steps`.

    The best model so far is always in `output`. Logs and the checkpoint go beside it, in
    `OUTPUT.training`, and the same call resumes from there. `settings` override those in `config`.
    """
    started = time.monotonic()
    for name, limit in ("max_time", max_time), ("max_steps", max_steps):
        if limit is not None and not limit > 0:
            raise ShemError(f"{name} must be above zero, but is {limit}.")
    chosen, source, folder = resolve_settings(config, settings), Corpus(corpus), Path(output).resolve()
    workspace = folder.with_name(folder.name + ".training")
    checkpoint = workspace / "last.ckpt"
    origin = {"corpus": source.fingerprint, "settings": chosen.model_dump()}
    resuming = _can_resume(folder, checkpoint, origin)
    module, data = _new_module(source, chosen)

    def save_model() -> None:
        reached = {"steps": module.global_step, "chains_seen": module.chains_seen}
        storage.save(folder, module.average, data.vocabulary, origin | reached)

    # A small corpus overfits within a few passes, so it is checked after each.
    epoch = data.training.steps_per_epoch // chosen.accumulate
    interval = min(chosen.validate_every, max(epoch, _MIN_STEPS_BETWEEN_VALIDATIONS))
    best = KeepBest(save_model, checkpoint, chosen.patience * interval)
    limits = Limits(started + (max_time or math.inf), max_steps or math.inf)
    pace = Pace(module, limits, data.training.chains, progress)
    bfloat16 = has_fast_bfloat16() if chosen.precision == "auto" else chosen.precision == "bfloat16"
    with _only_run_in(workspace), _tame_lightning():
        if not resuming:
            checkpoint.unlink(missing_ok=True)
        Trainer(
            accelerator="cuda" if torch.cuda.is_available() else "cpu",
            devices=1,
            precision="bf16-mixed" if bfloat16 else "32-true",
            max_epochs=-1,
            accumulate_grad_batches=chosen.accumulate,
            val_check_interval=interval * chosen.accumulate,
            check_val_every_n_epoch=None,
            num_sanity_val_steps=0,
            logger=TensorBoardLogger(workspace, name="", version="logs", default_hp_metric=False),
            log_every_n_steps=LOG_EVERY,
            callbacks=[pace, best, limits],
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=False,
        ).fit(
            module,
            data,
            ckpt_path=checkpoint if resuming else None,
            weights_only=True,
        )
    return TrainingReport(
        chains_seen=module.chains_seen,
        chains_per_second=pace.chains_per_second,
        steps=module.global_step,
        best_step=best.best_step,
        validation_loss=best.best_loss,
        stopped_early=best.is_stale,
        precision="bfloat16" if bfloat16 else "float32",
        seconds=time.monotonic() - started,
    )
