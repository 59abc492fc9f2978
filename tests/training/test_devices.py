"""An unsupported GPU is simulated by the error that CUDA raises when it has no kernel."""

import os
import subprocess
import sys
import warnings
from functools import partial

import psutil
import pytest
import torch

from voiceloop import VoiceLoopError
from voiceloop.training import devices, distributed
from voiceloop.training.distributed import ProcessGroup, launch_process_group


@pytest.fixture
def fake_gpus(monkeypatch):
    """Simulate a GPU 0 that is too old, and a GPU 1 that works."""
    selected_indices, real_ones = [], torch.ones

    def set_device(index):
        warnings.warn("Found GPU0 which is of compute capability (CC) 6.1.", stacklevel=1)
        selected_indices.append(index)

    def create_ones(*size, device=None):
        if device == devices.CUDA and selected_indices[-1] == 0:
            raise torch.AcceleratorError("CUDA error: no kernel image is available\nSearch for")
        return real_ones(*size)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "set_device", set_device)
    monkeypatch.setattr(torch, "ones", create_ones)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    devices.get_default_device.cache_clear()
    yield
    devices.get_default_device.cache_clear()


def list_socket_addresses():
    return {tuple(connection.laddr) for connection in psutil.Process().net_connections("tcp")}


def get_group_size_and_hosts(earlier_addresses, group):
    size = group.all_reduce(torch.ones(1, device=group.device)).item()
    hosts = {host for host, _ in list_socket_addresses() - earlier_addresses}
    group.all_reduce(torch.ones(1))  # keeps the other ranks connected until here
    return size, hosts


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_old_gpu_falls_back_to_all_cores_on_loopback_with_one_warning(
    fake_gpus, monkeypatch, caplog, capfd
):
    monkeypatch.setenv("VOICELOOP_WORKERS", "2")
    function = partial(get_group_size_and_hosts, list_socket_addresses())
    assert launch_process_group(function, 16) == (2, {"127.0.0.1"})
    assert ProcessGroup().device == devices.CPU
    (message,) = caplog.messages
    assert message.startswith("using the CPU") and "GPU 0 (CUDA error: no kernel image" in message
    assert capfd.readouterr().err == ""


def kill_worker_rank(group):
    group.all_reduce(torch.ones(1))
    if group.rank:
        psutil.Process().kill()
    group.all_reduce(torch.ones(1))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="a killed process has no signal number there")
def test_killed_worker_is_reported_in_one_line(fake_gpus, monkeypatch):
    monkeypatch.setenv("VOICELOOP_WORKERS", "2")
    with pytest.raises(VoiceLoopError, match="worker process was killed"):
        launch_process_group(kill_worker_rank, 16)


@pytest.mark.parametrize(
    ("gpu_indices", "expected_device"),
    [((1, 1), "cuda"), ((0, 1), "cpu"), ((1, 0), "cpu"), ((0, 0), "cpu")],
)
def test_torchrun_ranks_use_cuda_only_if_all_can(
    fake_gpus, gpu_indices, expected_device, monkeypatch, caplog
):
    store = torch.distributed.HashStore()
    store.set("gpu/0", "ok")  # so that rank 1, which runs first here, does not wait
    for rank in 1, 0:
        monkeypatch.setenv("LOCAL_RANK", str(gpu_indices[rank]))
        device = distributed._agree_on_device(store, rank, 2)
    assert device.type == expected_device
    assert ["GPU 0" in message for message in caplog.messages] == [True] * (device == devices.CPU)


@pytest.mark.slow
@pytest.mark.skipif(devices.get_fastest_dtype(devices.CPU) == torch.float32, reason="no bfloat16")
@pytest.mark.parametrize(
    "environment",
    [
        {"ATEN_CPU_CAPABILITY": "avx2"},
        {"ONEDNN_MAX_CPU_ISA": "AVX2"},
        {"DNNL_MAX_CPU_ISA": "AVX512_CORE"},
    ],
)
def test_limiting_instruction_set_selects_float32(environment):
    code = "from voiceloop.training.devices import *; print(get_fastest_dtype(CPU))"
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment)
    assert output.split() == [b"torch.float32"]
