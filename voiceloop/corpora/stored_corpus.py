"""Reading a corpus in the format that ingestion writes."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from voiceloop.audio.resampling import resample_audio
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.data.manifests import read_rejects
from voiceloop.data.records import RejectedRecording

NOTICE_FILE_NAME = "NOTICE"


class StoredCorpus:
    """The ingested corpus in `directory`.

    Attributes:
        table: A row for each utterance, indexed by its key.
        has_precomputed_features: Whether it has Festival's phones, their times and WORLD frames
            in place of audio.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self.table = pd.read_parquet(directory / "utterances.parquet")
        self.has_precomputed_features = "phones" in self.table

    @property
    def rejects(self) -> list[RejectedRecording]:
        """The recordings that were left out before or during ingestion."""
        return read_rejects(self._directory / "rejects.parquet")

    @property
    def noisiness(self) -> float:
        """The mean noise severity: 0 if no clip was denoised, and 1 if all were very noisy."""
        return 0.0 if self.has_precomputed_features else float(self.table.noisiness.mean())

    @property
    def notice(self) -> str:
        """The credits that must accompany a voice that was trained on the corpus, if it has any."""
        path = self._directory / NOTICE_FILE_NAME
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def get_languages(self, default_language: str) -> pd.Series:
        """Return each utterance's espeak code: its speaker's own, or else `default_language`."""
        languages = pd.Series(self.table.get("language", ""), self.table.index)
        return languages.replace("", default_language)

    @cached_property
    def _audio_store(self) -> ShardedArrayStore:
        return ShardedArrayStore(self._directory / "audio")

    def read_samples(self, key: str, sample_rate: int) -> np.ndarray:
        """Return the utterance `key` as int16 samples at `sample_rate`."""
        return resample_audio(self._audio_store[key], self.table.sample_rate[key], sample_rate)

    def open_precomputed_store(self, name: str) -> ShardedArrayStore:
        """Open the store `name`: `times`, or `frames`, which are 5 ms apart."""
        return ShardedArrayStore(self._directory / name)
