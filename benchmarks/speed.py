"""Speed and peak memory, each as a ratio to a baseline in the same run. Needs Linux."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.workloads import PAGE_PATH, SENTENCE


class BenchmarkCase(NamedTuple):
    title: str
    workload: str
    unit: str
    core_count: int = 1
    has_busy_core: bool = False  # another process runs a busy loop on one core

    @property
    def name(self) -> str:
        return f"{self.workload}:{self.core_count}" + "-busy" * self.has_busy_core


CASES = [
    BenchmarkCase("Speaking against Piper, one core", "speaking", "times real time"),
    BenchmarkCase("Speaking against Piper, two cores", "speaking", "times real time", 2),
    BenchmarkCase(
        "Speaking against Piper, two cores, one busy", "speaking", "times real time", 2, True
    ),
    BenchmarkCase(
        "Speaking with WORLD against Piper, one core", "speaking_world", "times real time"
    ),
    BenchmarkCase("The export in Piper's library, one core", "export", "times real time"),
    BenchmarkCase("The export in Chromium, one thread", "browser", "times real time", 2),
    BenchmarkCase("Predicted MOS against Piper", "opinion", "Distill-MOS", 2),
    BenchmarkCase("First audio against Piper, two cores", "first_audio", "ms", 2),
    BenchmarkCase("Generating at paper size, one core", "generating", "frames a second"),
    BenchmarkCase("Training at paper size, one core", "training", "frames a second"),
    BenchmarkCase("Training at paper size, two cores", "training", "frames a second", 2),
    BenchmarkCase(
        "Training at paper size, two cores, one busy", "training", "frames a second", 2, True
    ),
    BenchmarkCase("WORLD features, one core", "features", "times real time"),
    BenchmarkCase("Speaking against sanoTTS, one core", "sanotts", "times real time"),
]
_BOOK_PAGES = 100
_COMMAND_ROWS = ["commands:word", "commands:sentence", "commands:page", "commands:book"]
_AVX2_ENVIRONMENT = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}
# ONNX Runtime's kernels follow the CPUID instruction, which this reads too.
_PRINT_EXTENSIONS = (
    "import torch; print(*(k for k, v in torch.cpu.get_capabilities().items() if v))"
)

# A child's peak memory counts its parent's, so this process imports no library itself.
_PRINT_PIPER_PATH = (
    "from voiceloop.corpora.demo import download_piper_voice as get; print(get('ljspeech'))"
)


class ProcessResult(NamedTuple):
    output: str
    seconds: float
    peak_megabytes: float  # the peak of its largest process


def run_module(core_count: int, *arguments: object) -> ProcessResult:
    """Run `python -m` with `arguments`, pinned to `core_count` cores."""
    cpu_list = ",".join(map(str, sorted(os.sched_getaffinity(0))[:core_count]))
    command = ["taskset", "-c", cpu_list, sys.executable, "-m", *map(str, arguments)]
    thread_limits = dict.fromkeys(["OMP_NUM_THREADS", "VOICELOOP_WORKERS"], str(core_count))
    environment = (
        os.environ | thread_limits | {"CUDA_VISIBLE_DEVICES": "", "ORT_DISABLE_TELEMETRY": "1"}
    )
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return ProcessResult(output, time.perf_counter() - start, usage.ru_maxrss / 1024)


def print_comparison(
    title: str, unit: str, values: list[float], results: list[ProcessResult]
) -> None:
    """Print one row from `values` and `results`, each of VoiceLoop and then of the baseline."""
    measured, baseline = (
        f"{value:.4g} ({result.peak_megabytes:.0f} MB)"
        for value, result in zip(values, results, strict=True)
    )
    print(
        f"{title:46}{values[0] / values[1]:6.2f}   {measured} against {baseline} {unit}", flush=True
    )


def compare_with_baseline(case: BenchmarkCase) -> None:
    """Run `case` for VoiceLoop and for its baseline, and print the comparison."""
    with ExitStack() as stack:
        if case.has_busy_core:
            core = str(min(os.sched_getaffinity(0)))
            busy_loop = ["taskset", "-c", core, sys.executable, "-c", "while True: pass"]
            stack.callback(stack.enter_context(subprocess.Popen(busy_loop)).kill)
        results = [
            run_module(
                case.core_count, "benchmarks.workloads", case.workload, system, case.core_count
            )
            for system in ("ours", "baseline")
        ]
    print_comparison(case.title, case.unit, [float(result.output) for result in results], results)


def benchmark_commands(output_directory: Path, rows: list[str]) -> None:
    """Time whole `synth` processes for the selected `rows`, writing to `output_directory`."""
    page = PAGE_PATH.read_text(encoding="utf-8")
    texts = {"word": "Hello.", "sentence": SENTENCE, "page": page, "book": page * _BOOK_PAGES}
    text_path, audio_path = output_directory / "text.txt", output_directory / "speech.wav"
    synth_command = "voiceloop.synth", "--no-cache", "--file", text_path, "-o", audio_path
    piper_command = (
        "piper",
        "-m",
        subprocess.check_output([sys.executable, "-c", _PRINT_PIPER_PATH], text=True).strip(),
        "-i",
        text_path,
        "-f",
        audio_path,
    )
    for name, text in texts.items():
        if f"commands:{name}" not in rows:
            continue
        text_path.write_text(text, encoding="utf-8")
        if name == "book":  # Piper would take a quarter of an hour
            book = run_module(2, *synth_command)
            print(f"synth, {_BOOK_PAGES} pages: {book.seconds:.1f} s, {book.peak_megabytes:.0f} MB")
            continue
        results_by_system = [
            [run_module(2, *command) for _ in range(1 if name == "page" else 5)]
            for command in (synth_command, piper_command)
        ]
        seconds = [median(result.seconds for result in results) for results in results_by_system]
        print_comparison(
            f"synth against Piper, a {name}",
            "s",
            seconds,
            [results[-1] for results in results_by_system],
        )


def restrict_to_avx2() -> None:
    """Restrict the numerical libraries of child processes to AVX2."""
    extensions = subprocess.check_output(
        [sys.executable, "-c", _PRINT_EXTENSIONS], text=True
    ).split()
    if "avx2" not in extensions:
        sys.exit("--avx2 needs a CPU that has AVX2, and this one does not: leave it out")
    os.environ.update(_AVX2_ENVIRONMENT)
    print("PyTorch, oneDNN, MKL, NumPy and OpenBLAS are restricted to AVX2.")
    if any(name.startswith(("avx512", "avx_vnni", "avx10", "amx")) for name in extensions):
        print(
            "ONNX Runtime is NOT restricted: it has no such setting, and this CPU offers more. "
            "The rows for speaking, first audio, generating and synth are not AVX2 figures."
        )
    else:
        print("ONNX Runtime is restricted too: the CPU reports neither AVX-512 nor VNNI to it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    rows = [*(case.name for case in CASES), *_COMMAND_ROWS]
    groups = {row: row.partition(":")[0] for row in rows}
    parser.add_argument(
        "--only",
        nargs="+",
        choices=sorted({*rows, *groups.values()}),
        default=rows,
        metavar="ROW",
        help="all of a workload's rows, or one by its cores: %(choices)s",
    )
    parser.add_argument("--avx2", action="store_true", help="restrict the libraries to AVX2")
    arguments = parser.parse_args()
    selected_rows = [row for row, group in groups.items() if {row, group} & set(arguments.only)]
    if arguments.avx2:
        restrict_to_avx2()
    failed_names = []
    for case in CASES:
        if case.name in selected_rows:
            try:
                compare_with_baseline(case)
            except subprocess.CalledProcessError:  # such as a baseline that cannot be downloaded
                failed_names.append(case.name)
    if set(_COMMAND_ROWS) & set(selected_rows):
        with tempfile.TemporaryDirectory() as output_directory:
            benchmark_commands(Path(output_directory), selected_rows)
    if failed_names:
        sys.exit(f"these rows failed, with the errors above: {' '.join(failed_names)}")


if __name__ == "__main__":
    main()
