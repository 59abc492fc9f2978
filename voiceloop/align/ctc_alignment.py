"""Aligning a corpus with the CTC aligner."""

from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from voiceloop.align import ctc_training
from voiceloop.align.batches import (
    PhoneTimes,
    TranscribedClip,
    compute_cache_key,
    load_clips,
    select_training_rows,
    split_batches,
)
from voiceloop.align.config import CtcSettings
from voiceloop.align.ctc import SAMPLE_RATE, CtcAligner, PhoneAlignment, compute_mel_frames
from voiceloop.align.plot import save_alignment_plot
from voiceloop.align.search import PATH_SEARCHES
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.data.paths import CTC_MODEL_FILE_NAME
from voiceloop.runtime.code_fingerprints import compute_code_fingerprint

_BATCH_SECONDS = 300


def align_with_ctc(
    rows: pd.DataFrame,
    corpus: StoredCorpus,
    output_directory: Path,
    settings: CtcSettings,
    cache: ResultCache,
) -> PhoneTimes:
    """Train the aligner, and align utterances with it.

    Args:
        rows: The utterances, with their phones.
        corpus: Their recordings.
        output_directory: Gets the model, each utterance's loss, and a plot of the best, median and
            worst paths.
        settings: The network and the path search.
        cache: Holds the trained model and each finished batch.
    """
    training_rows, code_fingerprint = select_training_rows(rows), compute_code_fingerprint(__name__)

    def train_model() -> bytes:
        clips = load_clips(training_rows, corpus, SAMPLE_RATE)
        training_clips = [(compute_mel_frames(samples), words) for samples, words in clips]
        return ctc_training.train_aligner(training_clips, settings.network)

    model_key = compute_cache_key(training_rows, code_fingerprint, settings.network)
    model = cache.get_or_compute(model_key, train_model)
    (output_directory / CTC_MODEL_FILE_NAME).write_bytes(model)
    batches = split_batches(rows, _BATCH_SECONDS)
    batch_results = cache.map_cached(
        _align_batch,
        [compute_cache_key(batch, code_fingerprint, model, settings.search) for batch in batches],
        lambda index: (
            model,
            list(load_clips(batches[index], corpus, SAMPLE_RATE)),
            settings.search,
        ),
        "Aligning",
    )
    results = dict(zip(rows.index, chain.from_iterable(batch_results), strict=True))
    losses = pd.Series({key: loss for key, (_, loss) in results.items()}, name="ctc_loss").dropna()
    losses.to_frame().to_parquet(output_directory / "scores.parquet")
    if len(losses):
        keys = losses.sort_values().index[[0, len(losses) // 2, -1]]
        clips = list(load_clips(rows.loc[keys], corpus, SAMPLE_RATE))
        alignments = _align_clips(model, clips, settings.search)
        panels = [
            (key, [phone for word in words for phone in word.phones], alignment)
            for key, (_, words), alignment in zip(keys, clips, alignments, strict=True)
            if alignment
        ]
        save_alignment_plot(panels, output_directory / "paths.png")
    return {key: times for key, (times, _) in results.items()}


def _align_clips(
    model: bytes, clips: list[TranscribedClip], search_name: str
) -> list[PhoneAlignment | None]:
    aligner, search = CtcAligner.from_bytes(model), PATH_SEARCHES[search_name]
    return [aligner.align_phones(samples, words, search) for samples, words in clips]


def _align_batch(
    model: bytes, clips: list[TranscribedClip], search_name: str
) -> list[tuple[np.ndarray | None, float]]:
    """Return each clip's times and loss, without the frame scores, which would fill the cache."""
    return [
        (alignment.times, alignment.loss) if alignment else (None, np.nan)
        for alignment in _align_clips(model, clips, search_name)
    ]
