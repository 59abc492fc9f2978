"""Selecting a corpus's rows for an aligner, batching them, and storing their times."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.array_store import write_array_store
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.text.words import PronouncedWord, deserialize_words

_MAX_TRAINING_SECONDS = 3600  # more audio slows training and moves few boundaries

# Each utterance's start and end times [phones, 2], or None if it could not be aligned.
type PhoneTimes = dict[str, np.ndarray | None]
type TranscribedClip = tuple[np.ndarray, list[PronouncedWord]]  # its samples and its words


def read_transcribed_rows(corpus: StoredCorpus, phones_path: Path) -> pd.DataFrame:
    """Return the rows of `corpus` that have `words` in `phones_path`, with a `speaker_index`."""
    table = corpus.table.join(pd.read_parquet(phones_path))
    table["speaker_index"] = pd.factorize(table.speaker)[0]
    return table[table.words != ""]


def load_clips(
    rows: pd.DataFrame, corpus: StoredCorpus, sample_rate: int
) -> Iterator[TranscribedClip]:
    """Yield the samples in `corpus`, at `sample_rate`, and the words of each of `rows`."""
    for key, words in rows.words.items():
        yield corpus.read_samples(key, sample_rate), deserialize_words(words)


def write_phone_times(output_directory: Path, corpus: StoredCorpus, times: PhoneTimes) -> None:
    """Write the store `times` in `output_directory`, with an array for all of `corpus`."""
    with write_array_store(output_directory / "times") as store:
        for key in corpus.table.index:
            phone_times = times.get(key)
            store.append(np.empty((0, 2)) if phone_times is None else phone_times, key)


def select_training_rows(
    rows: pd.DataFrame, max_seconds: float = _MAX_TRAINING_SECONDS
) -> pd.DataFrame:
    """Select up to `max_seconds` of `rows`, in the pseudo-random order of their audio's hashes."""
    shuffled = rows.sort_values("digest", kind="stable")
    return shuffled[shuffled.seconds.cumsum() <= max_seconds]


def split_batches(rows: pd.DataFrame, batch_seconds: float) -> list[pd.DataFrame]:
    """Split `rows` into consecutive batches of about `batch_seconds` of audio."""
    return [batch for _, batch in rows.groupby(rows.seconds.cumsum() // batch_seconds)]


def compute_cache_key(rows: pd.DataFrame, *dependencies: object) -> str:
    """Hash the speakers, audio and phones of `rows`, and any other `dependencies`."""
    content = rows[["speaker_index", "digest", "words"]].to_numpy().tolist()
    return compute_fingerprint(content, *dependencies)
