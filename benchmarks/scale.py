"""Time and peak memory of `check` and each data stage, on copies of ARCTIC of growing size."""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

from benchmarks.workspace import DvcProject
from voiceloop.corpora.registry import open_corpus
from voiceloop.data.array_store import ShardedArrayStore, write_array_store
from voiceloop.runtime.temporary_directories import create_temporary_directory

STAGES = ("check", "download", "phonemize", "align", "features", "dataset")
_SLOW_STAGE_OUTPUTS = {"align": "data/alignments/times", "features": "data/features"}


def write_copies(arctic_directory: Path, output_directory: Path, copy_count: int) -> None:
    """Write `copy_count` copies of ARCTIC, with distinct speakers and dither to defeat caches."""
    random = np.random.default_rng(0)
    with open_corpus("arctic", arctic_directory, {}) as manifest:
        for utterance in manifest.utterances:
            samples, sample_rate = soundfile.read(utterance.audio, dtype="int16")
            for copy_index in range(copy_count):
                speaker_directory = output_directory / f"{copy_index:03}{utterance.speaker}"
                speaker_directory.mkdir(parents=True, exist_ok=True)
                path = speaker_directory / f"{utterance.id}.wav"
                dither = random.integers(0, 2, len(samples), np.int16)
                soundfile.write(path, samples ^ dither, sample_rate)
                path.with_suffix(".txt").write_text(utterance.text, encoding="utf-8")


def measure_stage(dvc_project: DvcProject, stage: str, source: Path) -> tuple[float, float]:
    """Return the seconds of `stage`, and the peak resident gigabytes of its process tree."""
    start, peak_bytes = time.monotonic(), 0
    module = ["voiceloop.check", str(source)] if stage == "check" else [f"stages.{stage}"]
    command = [sys.executable, "-m", *module]
    with psutil.Popen(command, cwd=dvc_project.directory, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak_bytes = max(
                    peak_bytes,
                    sum(member.memory_info().rss for member in [process, *process.children(True)]),
                )
            time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.monotonic() - start, peak_bytes / 1e9


def repeat_store(original: Path, output: Path, copy_count: int) -> None:
    """Write `copy_count` copies of the array store at `original` to `output`."""
    store = ShardedArrayStore(original)
    with write_array_store(output) as writer:
        for copy_index in range(copy_count):
            for key in store.keys:
                writer.append(store[key], f"{copy_index:03}{key[3:]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arctic", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--slow-copies", type=int, help="fewer copies for align and features")
    options = parser.parse_args()
    slow_copy_count = options.slow_copies or options.copies
    single_copy_seconds: dict[str, float] = {}
    with create_temporary_directory("scale") as temporary_path:
        for copy_count in sorted({1, slow_copy_count, options.copies}):
            source_directory, project_directory = (
                Path(temporary_path, f"source{copy_count}"),
                Path(temporary_path, f"project{copy_count}"),
            )
            write_copies(options.arctic, source_directory, copy_count)
            dvc_project = DvcProject.create(
                project_directory, {"corpus": "folder", "source": str(source_directory)}
            )
            for stage in STAGES:
                if stage in _SLOW_STAGE_OUTPUTS and copy_count > slow_copy_count:
                    # The dataset stage still needs this stage's output.
                    repeat_store(
                        Path(temporary_path, "project1", _SLOW_STAGE_OUTPUTS[stage]),
                        project_directory / _SLOW_STAGE_OUTPUTS[stage],
                        copy_count,
                    )
                    continue
                seconds, gigabytes = measure_stage(dvc_project, stage, source_directory)
                ratio = seconds / single_copy_seconds.setdefault(stage, seconds)
                print(
                    f"{stage} x{copy_count}: {seconds:.1f} s, {ratio:.1f} times, {gigabytes:.2f} GB"
                )


if __name__ == "__main__":
    main()
