"""A long document's synthesis: on two cores, after an edit, and at ten times the size. Needs Linux.

`cores` needs two idle cores. The others count CPU time, so they also work on a busy machine.
"""

import argparse
import filecmp
import os
import random
import resource
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import av

from benchmarks.speed import run_module
from benchmarks.workloads import PAGE_PATH

_TARGET_SPEEDUP = 1.7
_MAX_RERUN_FRACTION = 0.2
_SCALE_FACTOR = 10
_MAX_SCALING_EXCESS = 1.2  # over proportional growth
_WORDS_PER_MINUTE = 207  # of the bundled voice, with pauses
_SENTENCES_PER_PARAGRAPH = 4
_PARAGRAPHS_PER_CHAPTER = 30


class RunCost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float  # user and system, of all its processes
    peak_megabytes: float


def write_book(path: Path, minutes: float) -> None:
    """Write about `minutes` of seeded random sentences, since repeated ones would be cache hits."""
    words = [word.lower() for word in PAGE_PATH.read_text().split() if word.isalpha()]
    generator, word_count = random.Random(minutes), 0
    paragraphs: list[str] = []
    while word_count < minutes * _WORDS_PER_MINUTE:
        chapter_index, paragraph_index = divmod(len(paragraphs), _PARAGRAPHS_PER_CHAPTER)
        lengths = [generator.randint(6, 20) for _ in range(_SENTENCES_PER_PARAGRAPH)]
        sentences = (" ".join(generator.choices(words, k=length)) for length in lengths)
        heading = "" if paragraph_index else f"# Chapter {chapter_index + 1}\n\n"
        paragraphs.append(heading + " ".join(f"{text.capitalize()}." for text in sentences))
        word_count += sum(lengths)
    path.write_text("\n\n".join(paragraphs))


def synthesize_book(book: Path, output: Path, core_count: int, *flags: str) -> RunCost:
    """Run `synth` from `book` to `output` on `core_count` cores, and print its cost."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = run_module(core_count, "voiceloop.synth", "--file", book, "-o", output, *flags)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    with av.open(str(output)) as audio:
        minutes = (audio.duration or 0) / av.time_base / 60
    print(
        f"{output.name}: {minutes:.1f} min of audio in {result.seconds:.1f} s, "
        f"{cpu_seconds:.1f} s of CPU, {result.peak_megabytes:.0f} MB",
        flush=True,
    )
    return RunCost(result.seconds, cpu_seconds, result.peak_megabytes)


def measure_speedup(book: Path, suffix: str) -> bool:
    """Return whether two cores are fast enough for `book`, and give the same file as one."""
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("error: this needs two cores")
    outputs = [book.with_name(f"cores-{core_count}{suffix}") for core_count in (1, 2)]
    one_core, two_cores = (
        synthesize_book(book, output, core_count, "--no-cache")
        for core_count, output in enumerate(outputs, 1)
    )
    are_identical = filecmp.cmp(outputs[0], outputs[1], shallow=False)
    speedup = one_core.wall_seconds / two_cores.wall_seconds
    print(f"Speedup: {speedup:.2f} (target {_TARGET_SPEEDUP})")
    print("The files are identical." if are_identical else "The files differ.")
    return are_identical and speedup >= _TARGET_SPEEDUP


def measure_rerun(book: Path, suffix: str, first_run: RunCost) -> bool:
    """Edit the first sentence of `book`, and return whether it is then fast enough."""
    book.write_text(book.read_text().replace(".", " after all.", 1))
    rerun = synthesize_book(book, book.with_name(f"rerun{suffix}"), 1)
    fraction = rerun.cpu_seconds / first_run.cpu_seconds
    print(f"Rerun: {fraction:.2f} of the first run's CPU time (target {_MAX_RERUN_FRACTION})")
    return fraction <= _MAX_RERUN_FRACTION


def measure_scaling(book: Path, suffix: str, minutes: float, large_run: RunCost) -> bool:
    """Return whether `large_run`, of `minutes`, is in proportion to a tenth of that."""
    write_book(book, minutes / _SCALE_FACTOR)
    small_run = synthesize_book(book, book.with_name(f"tenth{suffix}"), 1)
    time_ratio = large_run.cpu_seconds / small_run.cpu_seconds
    memory_ratio = large_run.peak_megabytes / small_run.peak_megabytes
    print(f"{_SCALE_FACTOR} times the size: CPU time x{time_ratio:.1f}, memory x{memory_ratio:.2f}")
    return max(time_ratio, memory_ratio) <= _SCALE_FACTOR * _MAX_SCALING_EXCESS


def main() -> None:
    names = ["cores", "rerun", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", nargs="*", choices=names, help="default: all")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--format", default="m4b", choices=["m4b", "mp3", "opus", "wav"])
    options = parser.parse_args()
    measurements, suffix, results = set(options.measurements or names), f".{options.format}", []
    with tempfile.TemporaryDirectory() as output_directory:
        os.environ["VOICELOOP_CACHE"] = output_directory
        write_book(book := Path(output_directory, "book.md"), options.minutes)
        if "cores" in measurements:
            results.append(measure_speedup(book, suffix))
        if measurements & {"rerun", "scaling"}:
            first_run = synthesize_book(book, book.with_name(f"first{suffix}"), 1)
            cache_bytes = sum(path.stat().st_size for path in book.parent.glob("speech/*"))
            print(f"Cache: {cache_bytes / 1e6:.0f} MB")
            if "rerun" in measurements:
                results.append(measure_rerun(book, suffix, first_run))
            if "scaling" in measurements:
                results.append(measure_scaling(book, suffix, options.minutes, first_run))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
