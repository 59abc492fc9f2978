"""Held-out sentences as synthesized, as recorded and as copy-synthesized, and their files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

AUDIO_KINDS = ("voice", "recording", "vocoder")
INDEX_FILE_NAME = "index.parquet"

_ARRAY_FIELDS = ("attention", "frames", "recorded_frames")


@dataclass(frozen=True)
class EvaluationSample:
    """One held-out utterance. The fields are stored under these names."""

    id: str
    speaker: str
    text: str
    said: str  # the normalized words of the text
    finished: bool  # whether generation stopped before its length limit
    sample_rate: int
    hop_ms: int
    phones: list[str]
    attention: np.ndarray  # [steps, phones]
    frames: np.ndarray  # WORLD frames, free-running and before the post-filter
    recorded_frames: np.ndarray
    audio: dict[str, np.ndarray]  # by the names in AUDIO_KINDS
    pace: float = 1.0  # how much faster the voice's audio runs than its frames
    language: str = "en-us"  # the espeak code of `said`


def get_audio_file_name(index: int, kind: str) -> str:
    """Return the name of the file that has the audio `kind` of the sample at `index`."""
    return f"{index:03}-{kind}.wav"


def write_samples(directory: Path, samples: Iterable[EvaluationSample]) -> None:
    """Write `samples` into `directory`. Files are named by index, since an id can be any text."""
    directory.mkdir(parents=True, exist_ok=True)
    rows = []
    for index, sample in enumerate(samples):
        row = dict(vars(sample))
        for kind, audio in row.pop("audio").items():
            soundfile.write(directory / get_audio_file_name(index, kind), audio, sample.sample_rate)
        arrays = {name: row.pop(name) for name in _ARRAY_FIELDS}
        np.savez_compressed(directory / f"{index:03}.npz", **arrays)
        rows.append(row)
    pd.DataFrame(rows).to_parquet(directory / INDEX_FILE_NAME)


def read_samples(directory: Path) -> list[EvaluationSample]:
    """Read the samples that `write_samples` wrote into `directory`."""
    samples = []
    for index, row in enumerate(pd.read_parquet(directory / INDEX_FILE_NAME).to_dict("records")):
        audio = {
            kind: soundfile.read(directory / get_audio_file_name(index, kind), dtype="float32")[0]
            for kind in AUDIO_KINDS
        }
        with np.load(directory / f"{index:03}.npz") as arrays:
            samples.append(EvaluationSample(**row, **arrays, audio=audio))
    return samples
