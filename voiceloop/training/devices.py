"""Choosing the device that PyTorch computes on, and the precision."""

import logging
import os
import warnings
from functools import cache

import torch

logger = logging.getLogger(__name__)

CPU, CUDA = torch.device("cpu"), torch.device("cuda")

# Limited to one of these instruction sets, oneDNN still accepts bfloat16, and emulates it.
_BFLOAT16_EMULATING_ISAS = "avx512_core", "avx512_core_vnni"


@cache
def get_default_device() -> torch.device:
    """Return the first GPU if PyTorch can run on it, and otherwise the CPU."""
    if not torch.cuda.is_available():
        return CPU
    if error_message := get_cuda_device_error(0):
        fall_back_to_cpu(error_message)
        return CPU
    return CUDA


def get_cuda_device_error(device_index: int) -> str:
    """Select the GPU `device_index` and run a kernel on it. Return any failure's cause, or "".

    `is_available` is true even for a GPU that this build of PyTorch has no kernels for.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # PyTorch's own say the same, at length
            torch.cuda.set_device(device_index)
            torch.ones(1, device=CUDA).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        return f"PyTorch {torch.__version__} cannot run on GPU {device_index} ({cause})"
    return ""


def fall_back_to_cpu(cause: str, *, should_log: bool = True) -> None:
    """Hide the GPUs from child processes, which would try them again, and log `cause`."""
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    if should_log:
        logger.warning(
            "using the CPU, because %s. For a build that supports the GPU, see "
            "https://pytorch.org/get-started/locally/",
            cause,
        )


@cache
def can_compile_kernels(device: torch.device) -> bool:
    """Return whether `device` is a GPU with the Triton and C compiler of `torch.compile`."""
    if device.type != "cuda":
        return False
    try:
        torch.compile(lambda tensor: tensor + 1)(torch.ones(2, device=device))
    except RuntimeError as error:
        logger.warning("training without compiled kernels: %s", str(error).partition("\n")[0])
        return False
    return True


def get_fastest_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` has it in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = device.type == "cpu" and _cpu_has_bfloat16()
    return torch.bfloat16 if has_bfloat16 else torch.float32


@cache
def _cpu_has_bfloat16() -> bool:
    """Return False too if the environment limits PyTorch or oneDNN to older instructions."""
    capabilities = torch.cpu.get_capabilities()
    max_isa = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA", "")
    return (
        any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        and max_isa.lower() not in _BFLOAT16_EMULATING_ISAS
    )
