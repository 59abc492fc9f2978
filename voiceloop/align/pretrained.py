"""Aligning with the bundled network, which needs no installation and adapts in seconds."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from voiceloop.align.adaptation import EncodedClip, StateClassifier, adapt_classifier
from voiceloop.align.batches import (
    PhoneTimes,
    TranscribedClip,
    compute_cache_key,
    load_clips,
    read_transcribed_rows,
    select_training_rows,
    split_batches,
    write_phone_times,
)
from voiceloop.align.ctc import HOP_MS, SAMPLE_RATE, CtcAligner
from voiceloop.align.search import search_monotonic_path
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache, compute_algorithm_fingerprint
from voiceloop.runtime.progress import track_progress

_MODEL_PATH = Path(__file__).parent / "english/aligner.pt"
_MAX_ADAPTATION_SECONDS = 1200  # of each language
_BATCH_SECONDS = 600


def load_pretrained_aligner() -> CtcAligner:
    """Load the bundled network. It knows American English phones, and maps others to those."""
    return CtcAligner.from_bytes(_MODEL_PATH.read_bytes())


def align_with_pretrained_model(
    corpus: StoredCorpus, phones_path: Path, output_directory: Path, cache: ResultCache
) -> None:
    """Align `corpus` to the phones in `phones_path`, and write `times` in `output_directory`.

    The network is adapted to each language of the corpus. `cache` holds finished batches.
    """
    times: PhoneTimes = {}
    for _, rows in read_transcribed_rows(corpus, phones_path).groupby(corpus.get_languages("")):
        times |= _align_rows(rows, corpus, cache)
    write_phone_times(output_directory, corpus, times)
    cache.remove_unused_entries()


def _align_rows(rows: pd.DataFrame, corpus: StoredCorpus, cache: ResultCache) -> PhoneTimes:
    code_fingerprint = compute_algorithm_fingerprint(__name__)
    training_rows = select_training_rows(rows, _MAX_ADAPTATION_SECONDS)
    classifier_key = compute_cache_key(training_rows, code_fingerprint)
    clips = load_clips(training_rows, corpus, SAMPLE_RATE)
    classifier, training_times = cache.get_or_compute(
        classifier_key,
        lambda: adapt_to_clips(track_progress(clips, "Aligning", len(training_rows))),
    )
    times = dict(zip(training_rows.index, training_times, strict=True))
    if classifier and len(other_rows := rows.drop(training_rows.index)):
        batches = split_batches(other_rows, _BATCH_SECONDS)
        batch_times = cache.map_cached(
            _align_batch,
            [compute_cache_key(batch, classifier_key) for batch in batches],
            lambda index: (classifier, list(load_clips(batches[index], corpus, SAMPLE_RATE))),
            "Aligning the other recordings",
        )
        times |= zip(other_rows.index, chain.from_iterable(batch_times), strict=True)
    return times


def adapt_to_clips(
    clips: Iterable[TranscribedClip],
) -> tuple[StateClassifier | None, list[np.ndarray | None]]:
    """Return a classifier that is adapted to `clips`, and each clip's times [phones, 2] by it.

    A clip that is too short for its phones has no times. If all are, there is no classifier.
    """
    aligner, encoded_clips, spans, clip_count = load_pretrained_aligner(), {}, [], 0
    for samples, words in clips:
        if alignment := aligner.align_phones(samples, words, search_monotonic_path):
            encoded_clips[clip_count] = EncodedClip(alignment.hidden_states, words)
            spans.append(np.rint(alignment.times * 1000 / HOP_MS).astype(int))
        clip_count += 1
    if not encoded_clips:
        return None, [None] * clip_count
    classifier = adapt_classifier(list(encoded_clips.values()), spans)
    times = {index: _compute_times(classifier, clip) for index, clip in encoded_clips.items()}
    return classifier, [times.get(index) for index in range(clip_count)]


def _align_batch(
    classifier: StateClassifier, clips: list[TranscribedClip]
) -> list[np.ndarray | None]:
    aligner = load_pretrained_aligner()
    return [
        _compute_times(classifier, EncodedClip(aligner.encode_samples(samples)[0].numpy(), words))
        for samples, words in clips
    ]


def _compute_times(classifier: StateClassifier, clip: EncodedClip) -> np.ndarray | None:
    spans = classifier.align_clip(clip)
    return None if spans is None else spans * HOP_MS / 1000
