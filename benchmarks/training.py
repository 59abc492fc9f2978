"""Check and time every trainer, on a GPU if there is one: `python -m benchmarks.training`.

In a checkout it needs only PyTorch, NumPy and PyYAML. It fails if results differ from
those of float32 on the CPU, if a CUDA graph cannot be captured, or if a step waits for the GPU.
"""

import argparse
import logging
import statistics
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

import torch

from benchmarks.training_cases import (
    AcousticCase,
    Results,
    StepFunction,
    VocoderCase,
    train_ctc_aligner,
)
from voiceloop.training.devices import CPU, can_compile_kernels
from voiceloop.training.distributed import ProcessGroup, launch_process_group

# Relative to a norm. Adam's first updates are the gradient's signs, which rounding can flip.
_TOLERANCES = {"loss": 0.01, "validation loss": 0.05, "gradient": 0.05, "weight change": 0.3}


class _ReferenceGroup(ProcessGroup):
    @property
    def dtype(self) -> torch.dtype:
        return torch.float32


_REFERENCE_GROUP = _ReferenceGroup(device=CPU)


class _RaisingHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        raise AssertionError(record.getMessage())


def compute_relative_errors(actual: Results, expected: Results) -> dict[str, float]:
    """Return the error of each value in `expected`, relative to its norm."""
    return {
        name: float((actual[name] - value).norm() / value.norm())
        for name, value in expected.items()
    }


def _check_results(label: str, actual: Results, expected: Results) -> None:
    errors = compute_relative_errors(actual, expected)
    print(f"  error {label}: " + ", ".join(f"{name} {error:.1e}" for name, error in errors.items()))
    for name, error in errors.items():
        if not error < _TOLERANCES[name]:
            raise AssertionError(f"the {name} has error {error:.2g}, over {_TOLERANCES[name]}")


def _is_reference(group: ProcessGroup) -> bool:
    return group.device == CPU and group.dtype == torch.float32


def _measure_step_seconds(
    step: StepFunction, device: torch.device, *, forbid_synchronization: bool = False
) -> float:
    """Return the median over several rounds of the time per `step`, after a warm-up."""
    is_cuda = device.type == "cuda"
    round_count, repeat_count = (5, 20) if is_cuda else (2, 1)
    durations = []
    for _ in range(1 + round_count):
        start_time = time.perf_counter()
        for _ in range(repeat_count):
            step()
        if is_cuda:
            torch.cuda.synchronize()
        durations.append((time.perf_counter() - start_time) / repeat_count)
    if is_cuda and forbid_synchronization:
        torch.cuda.set_sync_debug_mode("error")
        try:
            step()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    return statistics.median_low(durations[1:])


def _measure_on_rank(case: AcousticCase, group: ProcessGroup) -> float:
    step = case.make_step_function(group, can_compile_kernels(group.device))
    return case.frames_per_update / _measure_step_seconds(step, group.device)


def measure_trainer_speed(case: AcousticCase, core_count: int) -> float:
    """Return frames per second. A `core_count` above 1 uses `VOICELOOP_WORKERS` processes."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    measure = partial(_measure_on_rank, case)
    if core_count == 1:
        return measure(ProcessGroup())
    return launch_process_group(measure, case.batch_size)


def measure_plain_speed(case: AcousticCase, core_count: int) -> float:
    """Return the frames per second of `benchmarks.plain`, with `core_count` threads."""
    torch.set_num_threads(core_count)
    torch.set_flush_denormal(True)
    device = ProcessGroup().device
    return case.frames_per_update / _measure_step_seconds(
        case.make_plain_step_function(device), device
    )


def _run_acoustic_case(recipe_name: str, directory: Path, group: ProcessGroup) -> None:
    case, device = AcousticCase(recipe_name, directory), group.device
    references = {}
    if not _is_reference(group):
        references["against the CPU"] = case.compute_results(_REFERENCE_GROUP)
    plain_seconds = None
    if recipe_name == "paper":
        references["against the plain loop"] = case.compute_plain_results()
        plain_seconds = _measure_step_seconds(case.make_plain_step_function(device), device)
        print(f"  plain loop: {1000 * plain_seconds:.1f} ms per update")
    for should_compile in [False, True] if can_compile_kernels(device) else [False]:
        start_time = time.perf_counter()
        step = case.make_step_function(group, should_compile)
        step()
        setup_seconds = time.perf_counter() - start_time
        seconds = _measure_step_seconds(step, device, forbid_synchronization=True)
        ratio = f", {plain_seconds / seconds:.1f} times the plain loop" if plain_seconds else ""
        print(
            f"  {'compiled' if should_compile else 'trainer'}: {1000 * seconds:.1f} ms per update, "
            f"{case.frames_per_update / seconds:.0f} frames per second{ratio}; "
            f"the first update took {setup_seconds:.1f} s"
        )
        results = case.compute_results(group, should_compile) if references else {}
        for label, expected in references.items():
            _check_results(label, results, expected)
    torch.compiler.reset()  # so that one model's shapes do not count towards the next one's limit


def _run_vocoder_case(directory: Path, group: ProcessGroup) -> None:
    case = VocoderCase(directory)
    step = case.make_step_function(group)
    seconds = _measure_step_seconds(step, group.device, forbid_synchronization=True)
    print(f"  trainer: {1000 * seconds:.1f} ms per update")
    if not _is_reference(group):
        expected = case.compute_results(_REFERENCE_GROUP)
        _check_results("against the CPU", case.compute_results(group), expected)


def _run_aligner_case(_: Path, group: ProcessGroup) -> None:
    # cuDNN's default TF32 rounds the first gradients, whose signs are Adam's first updates.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        results = train_ctc_aligner(group, 3)  # its last step uses the LSTM
    step_count, start_time = 20 if group.device == CPU else 100, time.perf_counter()
    train_ctc_aligner(group, step_count)
    print(f"  trainer: {1000 * (time.perf_counter() - start_time) / step_count:.1f} ms per update")
    if group.device != CPU:  # it always computes in float32
        _check_results("against the CPU", results, train_ctc_aligner(_REFERENCE_GROUP, 3))


_CASES = {
    **{name: partial(_run_acoustic_case, name) for name in ("paper", "compact", "base")},
    "vocoder": _run_vocoder_case,
    "aligner": _run_aligner_case,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=_CASES, help="by default, all of them")
    names = parser.parse_args().names or list(_CASES)
    group, failed_names = ProcessGroup(), []
    is_cuda = group.device.type == "cuda"
    can_compile_kernels(group.device)  # its warning is no failure, and is logged once
    logging.getLogger("voiceloop").addHandler(_RaisingHandler(logging.WARNING))
    torch.set_flush_denormal(True)
    device_name = (
        torch.cuda.get_device_name() if is_cuda else f"CPU, {torch.get_num_threads()} threads"
    )
    print(f"{device_name}, {group.dtype}, PyTorch {torch.__version__}")
    for name in names:
        print(name, flush=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            try:
                _CASES[name](Path(directory), group)  # type: ignore[operator]
            except Exception:  # the other trainers are still checked
                traceback.print_exc()
                failed_names.append(name)
    if is_cuda:
        print(f"peak memory {torch.cuda.max_memory_allocated() / 1e9:.1f} GB")
    if failed_names:
        raise SystemExit(f"failed: {', '.join(failed_names)}")


if __name__ == "__main__":
    main()
