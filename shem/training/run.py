"""`shem.train`: from a corpus to a saved model."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import TensorBoardLogger

from shem.corpus.cache import CorpusCache
from shem.corpus.storage import Corpus
from shem.corpus.vocabulary import VERB
from shem.errors import ShemError
from shem.files.reading import StrPath
from shem.model import storage
from shem.nn.presets import AnyNetwork
from shem.training.callbacks import KeepBest, Limits, Pace
from shem.training.data import ChainData
from shem.training.module import ShemModule
from shem.training.processes import Layout, find_layout, trainer_options
from shem.training.quiet import quiet_lightning
from shem.training.settings import Settings, resolve_settings
from shem.training.start import SavedModel, Start, from_nothing
from shem.training.workspace import WholeCheckpoints, Workspace

_MIN_STEPS_BETWEEN_VALIDATIONS = 50
_MIN_CHAINS = 10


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
    process: int


def has_fast_bfloat16() -> bool:
    """Elsewhere bfloat16 is emulated, and several times slower than float32."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


@contextmanager
def _explained_failures(workspace: Workspace) -> Iterator[None]:
    remedy = "Any model saved before is intact, and the same command resumes."
    try:
        yield
    except OSError as error:
        raise ShemError(
            f"Cannot write to {workspace.model.parent}: {error.strerror or error}. {remedy}"
        ) from error
    except RuntimeError as error:
        if re.search("Connection (closed|reset) by peer", str(error)):
            raise ShemError(f"Another process of this run has ended. {remedy}") from error
        raise


def _require_enough(corpus: Corpus, start: Start, data: ChainData) -> None:
    if not start.vocabulary.listed(VERB):
        raise ShemError(f"{corpus.folder} is too small to train on: no verb occurs three times in it.")
    if data.training.chains < _MIN_CHAINS:
        raise ShemError(
            f"{corpus.folder} is too small to train on: it gives {data.training.chains} training chains "
            f"of two events or more, and {_MIN_CHAINS} are needed. Extract more documents."
        )


def _trainer(
    settings: Settings,
    layout: Layout,
    workspace: Workspace,
    origin: dict[str, Any],
    interval: int,
    callbacks: list[Callback],
) -> Trainer:
    options = trainer_options(layout)
    options["plugins"].append(WholeCheckpoints(origin))
    bfloat16 = has_fast_bfloat16() if settings.precision == "auto" else settings.precision == "bfloat16"
    return Trainer(
        **options,
        precision="bf16-mixed" if bfloat16 else "32-true",
        max_epochs=-1,
        accumulate_grad_batches=settings.accumulate,
        val_check_interval=interval * settings.accumulate,
        check_val_every_n_epoch=None,
        num_sanity_val_steps=0,
        logger=TensorBoardLogger(workspace.folder, name="", version="logs", default_hp_metric=False),
        callbacks=callbacks,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
    )


def train(
    corpus: StrPath,
    output: StrPath,
    *,
    start_from: StrPath | None = None,
    max_time: float | None = None,
    max_steps: int | None = None,
    devices: int | None = None,
    config: StrPath | None = None,
    progress: bool = True,
    **settings: Any,
) -> TrainingReport:
    """Train until validation stops improving, or for `max_time` seconds, or up to step `max_steps`.

    The best model so far is always in `output`. Logs and the checkpoint go beside it, in
    `OUTPUT.training`, and the same call resumes from there. `settings` override those in `config`.
    `start_from` is a model to fine-tune: a folder, a hub id, or "shipped".
    """
    started = time.monotonic()
    for name, limit in ("max_time", max_time), ("max_steps", max_steps):
        if limit is not None and not limit > 0:
            raise ShemError(f"{name} must be above zero, but is {limit}.")
    layout, source, workspace = find_layout(devices), Corpus(corpus), Workspace(Path(output).resolve())
    saved = None if start_from is None else SavedModel(start_from, workspace.model)
    chosen = saved.settings(config, settings) if saved else resolve_settings(config, settings)
    origin = {
        "corpus": source.fingerprint,
        "start": saved and saved.fingerprint,
        "processes": layout.processes,
        "settings": chosen.model_dump(),
    }
    resuming, cache = workspace.can_resume(origin), CorpusCache(source)
    start = saved.start(cache, chosen) if saved else from_nothing(cache, chosen)
    data = ChainData(cache, start.vocabulary, chosen)
    _require_enough(source, start, data)
    module = ShemModule(start.network, chosen, start.labeller)

    def save_model(network: AnyNetwork, reached: dict[str, int]) -> None:
        storage.save(workspace.model, network, start.vocabulary, origin | reached, encoder=start.encoder)

    # A small corpus overfits within a few passes, so it is checked after each.
    epoch = data.training.batches_per_epoch // (chosen.accumulate * layout.processes)
    interval = min(chosen.validate_every, max(epoch, _MIN_STEPS_BETWEEN_VALIDATIONS))
    best = KeepBest(module, save_model, workspace.checkpoint, interval)
    limits = Limits(started + (max_time or math.inf), max_steps or math.inf)
    pace = Pace(module, limits, data.training.chains, progress)
    with quiet_lightning():
        trainer = _trainer(chosen, layout, workspace, origin, interval, [pace, best, limits])
        own = workspace.held(origin, resuming) if trainer.is_global_zero else nullcontext()
        with own, limits.interruptible(), _explained_failures(workspace):
            trainer.fit(module, data, ckpt_path=workspace.checkpoint if resuming else None, weights_only=True)
    return TrainingReport(
        chains_seen=module.chains_seen,
        chains_per_second=pace.chains_per_second,
        steps=module.global_step,
        best_step=best.saved.steps,
        validation_loss=best.saved.loss,
        stopped_early=best.is_stale,
        precision="bfloat16" if trainer.precision == "bf16-mixed" else "float32",
        seconds=time.monotonic() - started,
        process=trainer.global_rank,
    )
