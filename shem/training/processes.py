"""Which devices train, and how their processes agree."""

import os
from functools import cache
from typing import Any, NamedTuple

import torch
from pytorch_lightning.plugins.environments import (
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from pytorch_lightning.strategies import DDPStrategy, SingleDeviceStrategy
from torch import distributed

from shem.errors import ShemError

MAX_DEVICES = 64


class Layout(NamedTuple):
    """`launcher` is torchrun or SLURM if one of them started the processes, and else None."""

    machines: int
    devices: int
    launcher: str | None = None

    @property
    def processes(self) -> int:
        return self.machines * self.devices


def _launched() -> Layout | None:
    """A batch script of SLURM's is one process, whatever it has asked for. Only srun starts several."""
    if TorchElasticEnvironment.detect():
        devices = int(os.environ["LOCAL_WORLD_SIZE"])
        return Layout(int(os.environ["WORLD_SIZE"]) // devices, devices, "torchrun")
    if (tasks := int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))) > 1:
        if "SLURM_NTASKS_PER_NODE" not in os.environ:
            raise ShemError("Give SLURM --ntasks-per-node, with one task for each device.")
        devices = int(os.environ["SLURM_NTASKS_PER_NODE"])
        return Layout(tasks // devices, devices, "SLURM")
    return None


def find_layout(devices: int | None) -> Layout:
    layout = _launched() or Layout(1, 1 if devices is None else devices)
    if devices not in (None, layout.devices):
        raise ShemError(
            f"{layout.launcher} started {layout.devices} processes a machine, but devices is {devices}."
        )
    most = torch.cuda.device_count() or MAX_DEVICES
    if not 1 <= layout.devices <= most:
        raise ShemError(f"devices must be from 1 to {most} on this machine, but is {layout.devices}.")
    return layout


def best_device() -> torch.device:
    return torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


def trainer_options(layout: Layout) -> dict[str, Any]:
    environment = {"torchrun": TorchElasticEnvironment, "SLURM": lambda: SLURMEnvironment(auto_requeue=False)}
    # Buffers are constants, and sending them would make validation wait for a process that has no batch.
    strategy = (
        DDPStrategy(find_unused_parameters=True, forward_sync_buffers=False, gradient_as_bucket_view=True)
        if layout.processes > 1
        else SingleDeviceStrategy(best_device())
    )
    return {
        "accelerator": best_device().type,
        "devices": layout.devices,
        "num_nodes": layout.machines,
        "strategy": strategy,
        "plugins": [environment.get(layout.launcher or "", LightningEnvironment)()],
    }


@cache
def _between_hosts(world: distributed.ProcessGroup) -> Any:
    """What goes through this group never waits for a GPU."""
    return distributed.new_group(backend="gloo")


def summed(*values: float) -> list[float]:
    """Each value, added up over the processes. All must call this together."""
    totals = torch.tensor(values, dtype=torch.float64)
    if distributed.is_initialized():
        distributed.all_reduce(totals, group=_between_hosts(distributed.group.WORLD))
    return totals.tolist()


def gathered(value: Any) -> list[Any]:
    """Each process's value. All must call this together."""
    if not distributed.is_initialized():
        return [value]
    values = [None] * distributed.get_world_size()
    distributed.all_gather_object(values, value, group=_between_hosts(distributed.group.WORLD))
    return values
