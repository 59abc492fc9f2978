"""Aligning a corpus with the Montreal Forced Aligner."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from voiceloop.align import mfa
from voiceloop.align.batches import (
    PhoneTimes,
    compute_cache_key,
    select_training_rows,
    split_batches,
)
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.runtime.code_fingerprints import compute_code_fingerprint
from voiceloop.text.words import deserialize_words

_BATCH_SECONDS = 3 * 3600  # bounds MFA's memory and temporary files, and the work that a kill loses


def align_with_mfa(
    rows: pd.DataFrame,
    corpus: StoredCorpus,
    output_directory: Path,
    model: bytes | None,
    cache: ResultCache,
) -> PhoneTimes:
    """Align utterances, and write the acoustic model that aligned them.

    Args:
        rows: The utterances, with their phones.
        corpus: Their recordings.
        output_directory: Where acoustic-model.zip goes.
        model: An acoustic model, or None to train one.
        cache: Holds the trained model and each finished batch.
    """
    code_fingerprint = compute_code_fingerprint(__name__)
    if model is None:
        training_rows = select_training_rows(rows)
        clips = _load_clips(training_rows, corpus)
        train_model = partial(mfa.train_acoustic_model, clips, training_rows.seconds.sum())
        model = cache.get_or_compute(
            compute_cache_key(training_rows, code_fingerprint), train_model
        )
    (output_directory / "acoustic-model.zip").write_bytes(model)
    times: PhoneTimes = {}
    for batch in split_batches(rows, _BATCH_SECONDS):
        align_batch = partial(
            mfa.align_clips, _load_clips(batch, corpus), batch.seconds.sum(), model
        )
        cache_key = compute_cache_key(batch, code_fingerprint, model)
        times |= dict(zip(batch.index, cache.get_or_compute(cache_key, align_batch), strict=True))
    return times


def _load_clips(rows: pd.DataFrame, corpus: StoredCorpus) -> Iterator[mfa.MfaClip]:
    for row in rows.itertuples():
        words = [word.unstressed_phones for word in deserialize_words(row.words)]
        yield mfa.MfaClip(row.speaker_index, corpus.read_samples(row.Index, mfa.SAMPLE_RATE), words)
