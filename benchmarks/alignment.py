"""How close two projects' alignments of ARCTIC are to each other, and to the HTS demo's labels."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import correlate

from voiceloop.corpora.registry import open_corpus
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.data.paths import ALIGNMENTS_DIRECTORY, CORPUS_DIRECTORY

_TOLERANCE_SECONDS = 0.02 + 1e-6


def compute_project_agreement(first_project: Path, second_project: Path) -> float:
    """Compute the fraction of phones that start within the tolerance in both projects."""
    first_times, second_times = _open_times(first_project), _open_times(second_project)
    errors = [
        np.abs(first_times[key] - second_times[key])[:, 0]
        for key in set(first_times.keys) & set(second_times.keys)
        if first_times.get_length(key) and second_times.get_length(key)
    ]
    return float(np.mean(np.concatenate(errors) <= _TOLERANCE_SECONDS))


def compute_label_agreement(project: Path, arctic_path: Path, labels: pd.DataFrame) -> float:
    """Compute the fraction of phone ends in `labels` that are near a boundary in `project`.

    The labels use another phone set, so the nearest boundary counts. Their times refer to the
    untrimmed recordings in `arctic_path`.
    """
    table = pd.read_parquet(project / CORPUS_DIRECTORY / "utterances.parquet")
    audio, times = ShardedArrayStore(project / CORPUS_DIRECTORY / "audio"), _open_times(project)
    label_ends = dict(list(labels[labels.phone != "pau"].groupby("utterance").end_seconds))
    utterance_ids = table.id[(table.speaker == "slt") & table.id.isin(label_ends)]
    matches = []
    with open_corpus("arctic", arctic_path, {}) as manifest:
        audio_paths = {(clip.speaker, clip.id): clip.audio for clip in manifest.utterances}
        for key, utterance_id in utterance_ids.items():
            untrimmed, sample_rate = soundfile.read(audio_paths["slt", utterance_id])
            offset = correlate(untrimmed, audio[key].astype(float), "valid").argmax() / sample_rate
            boundaries = times[key].ravel() + offset
            errors = np.abs(label_ends[utterance_id].to_numpy()[:, None] - boundaries)
            matches.append(errors.min(1, initial=np.inf) <= _TOLERANCE_SECONDS)
    return np.mean(np.concatenate(matches))


def _open_times(project: Path) -> ShardedArrayStore:
    return ShardedArrayStore(project / ALIGNMENTS_DIRECTORY / "times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arctic", type=Path)
    parser.add_argument("labels", type=Path, help="a table of utterance, phone and end_seconds")
    parser.add_argument("projects", type=Path, nargs=2, help="directories in which align has run")
    options = parser.parse_args()
    labels = pd.read_csv(options.labels, sep="\t")
    agreement = compute_project_agreement(*options.projects)
    print(f"{agreement:.1%} of phones start within 20 ms in the two")
    for project in options.projects:
        agreement = compute_label_agreement(project, options.arctic, labels)
        print(f"{project} has a boundary within 20 ms of {agreement:.1%} of the labels")


if __name__ == "__main__":
    main()
