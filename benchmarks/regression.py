"""Train a voice from scratch with the default params, and fail if it is worse than the limits."""

import argparse
import sys
from pathlib import Path

import yaml

from benchmarks.workspace import REPOSITORY_ROOT, DvcProject
from voiceloop.evaluation.thresholds import MetricThreshold, find_threshold_violations
from voiceloop.pipeline.template import read_default_params
from voiceloop.runtime.temporary_directories import create_temporary_directory

DEFAULT_ARCTIC_DIRECTORY = REPOSITORY_ROOT.parent / "shared/corpora/arctic"
_DENORMALIZATION = "self.config.denormalize_frames(np.nan_to_num(generation.frames))"
# Each is a file, a piece of its code, and a faulty replacement.
FAULTS = {
    "columns 60 and 61 swapped": (
        "voiceloop/synthesis/synthesizer.py",
        _DENORMALIZATION,
        f"{_DENORMALIZATION}[:, [*range(60), 61, 60, 62]]",
    ),
    "statistics not undone": (
        "voiceloop/synthesis/synthesizer.py",
        _DENORMALIZATION,
        "np.nan_to_num(generation.frames)",
    ),
    "speaker ignored": (
        "voiceloop/model/network.py",
        "speaker_embeddings = speaker_weights @ self.speakers.weight",
        "speaker_embeddings = (0 * speaker_weights + 1 / speaker_weights.shape[1])"
        " @ self.speakers.weight",
    ),
}


def read_limits(corpus: str) -> list[MetricThreshold]:
    """Read the limits of `corpus` from limits.yaml."""
    limits = yaml.safe_load(Path(__file__).with_name("limits.yaml").read_bytes())[corpus]
    return [
        MetricThreshold(metric, side, value)
        for side, values in limits.items()
        for metric, value in values.items()
    ]


def _find_undetected_faults(project: DvcProject, thresholds: list[MetricThreshold]) -> list[str]:
    failures = []
    for name, (file, correct_code, faulty_code) in FAULTS.items():
        path = project.directory / file
        source = path.read_text(encoding="utf-8")
        path.write_text(source.replace(correct_code, faulty_code), encoding="utf-8")
        project.run_command("dvc", "repro", check=True)
        path.write_text(source, encoding="utf-8")
        violations = find_threshold_violations(project.metrics, thresholds)
        print(f"With {name}: {'; '.join(violations) or 'NOT DETECTED'}", flush=True)
        if not violations:
            failures.append(f"no limit detects {name}")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_argument = parser.add_argument
    add_argument("--arctic", type=Path, help="a copy of ARCTIC slt and bdl, in place of demo")
    add_argument("--faults", action="store_true", help="then plant faults, and expect each to fail")
    add_argument("--keep", type=Path, help="a new directory to run in, which then stays")
    options = parser.parse_args()
    source = options.arctic
    if source is None and DEFAULT_ARCTIC_DIRECTORY.is_dir():
        source = DEFAULT_ARCTIC_DIRECTORY
    corpus = "arctic" if source else "demo"
    thresholds = read_limits(corpus)
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already: give --keep a new directory")
    current_params = yaml.safe_load((REPOSITORY_ROOT / "params.yaml").read_bytes())
    defaults = yaml.safe_load(read_default_params())
    if changed := [name for name, value in current_params.items() if value != defaults.get(name)]:
        print(f"Using the committed params, and not your {', '.join(changed)}", flush=True)
    with create_temporary_directory("regression") as temporary_directory:
        params = {"corpus": corpus, "source": str(source.resolve()) if source else "data/source"}
        project = DvcProject.create(options.keep or temporary_directory, params)
        project.copy_source_code()
        if project.run_command("dvc", "repro").returncode:
            sys.exit("quality regression: the pipeline failed")
        failures = find_threshold_violations(project.metrics, thresholds)
        if options.faults and not failures:
            failures = _find_undetected_faults(project, thresholds)
    if failures:
        sys.exit(f"quality regression on {corpus}: {'; '.join(failures)}")
    print(f"Quality on {corpus} is within its limits:")
    print(*(f"  {threshold.metric} {threshold}" for threshold in thresholds), sep="\n")


if __name__ == "__main__":
    main()
