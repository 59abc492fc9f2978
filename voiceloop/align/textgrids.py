"""Writing alignments as Praat TextGrids, each beside the audio that its times refer to."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from praatio import textgrid

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.runtime.files import make_file_names
from voiceloop.runtime.progress import track_progress
from voiceloop.text.words import PronouncedWord, deserialize_words


def write_textgrids(
    corpus: StoredCorpus, phones_path: Path, alignments_directory: Path, output_directory: Path
) -> None:
    """Write a TextGrid and a WAV file for each aligned utterance.

    Args:
        corpus: The recordings.
        phones_path: The table of their phones.
        alignments_directory: Their alignments.
        output_directory: Gets a subdirectory for each speaker.
    """
    table = corpus.table.join(pd.read_parquet(phones_path))
    times = ShardedArrayStore(alignments_directory / "times")
    speaker_rows = dict(list(table[table.index.map(times.get_length) > 0].groupby("speaker")))
    for speaker_name, rows in zip(
        make_file_names(speaker_rows), speaker_rows.values(), strict=True
    ):
        (directory := output_directory / speaker_name).mkdir()
        keys = track_progress(rows.index, f"Writing {speaker_name}")
        for name, key in zip(make_file_names(rows.id), keys, strict=True):
            words = deserialize_words(rows.words[key])
            grid = _build_textgrid(words, times[key], rows.seconds[key])
            grid.save(str(directory / f"{name}.TextGrid"), "long_textgrid", True)
            if not corpus.has_precomputed_features:
                sample_rate = rows.sample_rate[key]
                samples = corpus.read_samples(key, sample_rate)
                soundfile.write(directory / f"{name}.wav", samples, sample_rate)


def _build_textgrid(
    words: Sequence[PronouncedWord], phone_times: np.ndarray, duration_seconds: float
) -> textgrid.Textgrid:
    spans = iter(phone_times.tolist())
    word_entries, phone_entries = [], []
    for word in words:
        entries = [(*next(spans), phone) for phone in word.phones]
        phone_entries += [(start, end, phone) for start, end, phone in entries if start < end]
        word_entries.append((entries[0][0], entries[-1][1], word.text))
    grid, end_time = textgrid.Textgrid(), max(duration_seconds, word_entries[-1][1])
    grid.addTier(textgrid.IntervalTier("words", word_entries, 0, end_time))
    grid.addTier(textgrid.IntervalTier("phones", phone_entries, 0, end_time))
    return grid
