"""Real processes, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from shem import ShemError
from shem.training.processes import Layout, find_layout

# Three validation batches, and an odd number in an epoch, so that two processes get uneven shares.
SETTINGS = {"network": {"width": 32, "participants": 20}, "batch_size": 25, "validation_chains": 75}
SETTINGS |= {"warmup_steps": 2, "validate_every": 4, "precision": "float32", "preset": "ssdvae"}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return str(listener.getsockname()[1])


@pytest.fixture
def start(corpus, tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps(SETTINGS))
    started, address = (
        [],
        {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "GLOO_SOCKET_IFNAME": "lo"},
    )

    def start(*options, launcher=(), **variables):
        command = [
            sys.executable,
            *launcher,
            "-m",
            "shem",
            "train",
            corpus,
            "-o",
            tmp_path / "model",
            "--json",
        ]
        environment = os.environ | address | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"} | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command += ["--config", tmp_path / "settings.json", *options]
        started.append(subprocess.Popen(command, env=environment, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def finished(process, status=0):
    output, errors = process.communicate(timeout=200)
    assert process.returncode == status, errors
    return output


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_equal_one_across_an_interruption_and_launchers(start, train_tiny, tmp_path):
    first = start("--devices", "2")
    wait_for(tmp_path / "model", first)
    first.terminate()
    finished(first, 128 + signal.SIGTERM)
    steps = json.loads((tmp_path / "model" / "config.json").read_text())["training"]["steps"] + 10

    slurm = {
        "SLURM_NTASKS": "2",
        "SLURM_STEP_NUM_TASKS": "2",
        "SLURM_NTASKS_PER_NODE": "1",
        "SLURM_NNODES": "2",
    }
    machines = [
        start("--max-steps", str(steps), **slurm, SLURM_PROCID=rank, SLURM_NODEID=rank, SLURM_LOCALID="0")
        for rank in "01"
    ]
    two, silent = map(finished, machines)
    one = train_tiny(tmp_path / "one", max_steps=steps, accumulate=2, learning_rate=2e-3, **SETTINGS)
    assert (json.loads(two)["chains_seen"], silent) == (one.chains_seen, "")
    assert json.loads(two)["validation_loss"] == pytest.approx(one.validation_loss, rel=1e-4)
    weights = (load_file(tmp_path / name / "model.safetensors") for name in ("model", "one"))
    torch.testing.assert_close(*weights, atol=1e-3, rtol=0)
    with pytest.raises(ShemError, match="processes was 2, not 1"):
        train_tiny(tmp_path / "model", learning_rate=2e-3, **SETTINGS)


def test_a_killed_run_ends_as_an_unbroken_one(start, train_tiny, tmp_path):
    killed = start()
    wait_for(tmp_path / "model", killed)
    while not (drafts := list(tmp_path.glob("model*/.*.partial"))):
        assert killed.poll() is None
    killed.kill()
    killed.communicate()
    steps = torch.load(tmp_path / "model.training" / "last.ckpt", weights_only=True)["global_step"] + 6
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    for name in "model", "whole":
        train_tiny(tmp_path / name, max_steps=steps, learning_rate=2e-3, **SETTINGS)
    torch.set_num_threads(threads)
    resumed, whole = ((tmp_path / name / "model.safetensors").read_bytes() for name in ("model", "whole"))
    assert resumed == whole
    assert not any(draft.exists() for draft in drafts)


@pytest.mark.parametrize(
    ("variables", "layout"),
    [
        ({"SLURM_NTASKS": "8", "SLURM_NTASKS_PER_NODE": "4"}, Layout(1, 1)),
        ({"TORCHELASTIC_RUN_ID": "a", "WORLD_SIZE": "3", "LOCAL_WORLD_SIZE": "1"}, Layout(3, 1, "torchrun")),
    ],
)
def test_the_launcher_decides_the_layout(monkeypatch, variables, layout):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert find_layout(None) == layout
    with pytest.raises(ShemError, match="devices"):
        find_layout(0)
