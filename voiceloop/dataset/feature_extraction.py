"""Extracting the acoustic frames of every recording of a corpus."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from voiceloop.audio.resampling import resample_audio
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.array_store import ShardedArrayStore, write_array_store
from voiceloop.data.cache import ResultCache, compute_algorithm_fingerprint
from voiceloop.dataset.utterances import select_first_seconds
from voiceloop.features.pitch import PitchRange, estimate_pitch_range
from voiceloop.features.registry import create_feature_extractor
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.parallel import connect_to_cluster
from voiceloop.voicefile.config import SAMPLE_RATES, FeatureConfig

_PRECOMPUTED_HOP_MS = 5
_PITCH_RANGE_SECONDS = 60  # of each speaker's audio suffice to estimate their pitch range


def get_native_sample_rate(corpus: StoredCorpus) -> int:
    """Return the lowest sample rate that keeps the bandwidth of most of each speaker's clips."""
    median_rates = corpus.table.groupby("speaker").sample_rate.quantile(0.5, interpolation="lower")
    return int(median_rates.max())


def extract_features(
    corpus: StoredCorpus, output_directory: Path, config: FeatureConfig, cache: ResultCache
) -> None:
    """Write the frames of each utterance of `corpus`, and `config`, to `output_directory`.

    `cache` holds finished utterances, so that an interrupted run resumes.
    """
    extractor, keys = create_feature_extractor(config), corpus.table.index
    frame_arrays: Iterable[np.ndarray]
    cache_keys: list[str] = []
    if corpus.has_precomputed_features:
        if not extractor.is_parametric or config.sample_rate != get_native_sample_rate(corpus):
            raise VoiceLoopError(
                "this corpus has WORLD frames and no audio: set features to world, and "
                "sample_rate to auto"
            )
        precomputed = corpus.open_precomputed_store("frames")
        frame_arrays = (precomputed[key][:: config.hop_ms // _PRECOMPUTED_HOP_MS] for key in keys)
    else:
        code_fingerprint = _compute_analysis_fingerprint(type(extractor).__module__)
        pitch_ranges = list(corpus.table.speaker.map(_estimate_pitch_ranges(corpus, cache)))
        cache_keys = [
            compute_fingerprint(digest, pitch_range, code_fingerprint, config)
            for digest, pitch_range in zip(corpus.table.digest, pitch_ranges, strict=True)
        ]
        frame_arrays = cache.map_cached(
            extractor.extract_frames,
            cache_keys,
            lambda index: (
                corpus.read_samples(keys[index], config.sample_rate),
                pitch_ranges[index],
            ),
            "Analysing recordings",
        )
    with connect_to_cluster(), write_array_store(output_directory) as store:
        for key, frames in zip(keys, frame_arrays, strict=True):
            store.append(frames, key)
    (output_directory / "config.json").write_text(json.dumps(asdict(config)))
    cache.link_to_store(ShardedArrayStore(output_directory), cache_keys)
    cache.remove_unused_entries()


def _compute_analysis_fingerprint(module: str) -> str:
    """Hash the code that resamples a recording, and the code in `module` that analyses it."""
    modules = resample_audio.__module__, module
    return compute_fingerprint(*map(compute_algorithm_fingerprint, modules))


def _estimate_pitch_ranges(corpus: StoredCorpus, cache: ResultCache) -> dict[str, PitchRange]:
    sample_rate = SAMPLE_RATES[0]
    table = select_first_seconds(corpus.table.sort_values("digest"), _PITCH_RANGE_SECONDS)
    speakers, speaker_rows = zip(*table.groupby("speaker"), strict=True)
    code_fingerprint = _compute_analysis_fingerprint(estimate_pitch_range.__module__)
    pitch_ranges = cache.map_cached(
        estimate_pitch_range,
        [compute_fingerprint(list(rows.digest), code_fingerprint) for rows in speaker_rows],
        lambda index: (
            [corpus.read_samples(key, sample_rate) for key in speaker_rows[index].index],
            sample_rate,
        ),
        "Finding pitch ranges",
    )
    return dict(zip(speakers, pitch_ranges, strict=True))
