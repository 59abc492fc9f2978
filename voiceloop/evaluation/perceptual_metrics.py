"""The metrics that neural networks give a run's samples: MOS and speaker similarity."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.dataset.utterances import (
    exclude_training_only,
    read_utterances,
    sample_training_keys,
)
from voiceloop.evaluation.metric_scores import MetricScores
from voiceloop.evaluation.mos import predict_window_mos, split_into_windows
from voiceloop.evaluation.samples import EvaluationSample
from voiceloop.evaluation.speaker_embeddings import (
    REFERENCE_SECONDS,
    SAMPLE_RATE,
    compute_centroid,
    compute_speaker_embedding,
)
from voiceloop.runtime.code_fingerprints import compute_code_fingerprint
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.voicefile.world_columns import INT16_FULL_SCALE

METRIC_SUFFIXES = {"voice": "", "recording": "_recording", "vocoder": "_vocoder"}  # by audio kind


def map_clips_cached[T](
    function: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    cache: ResultCache,
    description: str,
) -> list[T]:
    """Return `function(*job)` for each of `jobs` through `cache`, as the task `description`.

    Each job is an array of samples, and then any other arguments.
    """
    code_fingerprint = compute_code_fingerprint(function.__module__)
    keys = [
        compute_fingerprint(samples.tobytes(), *arguments, code_fingerprint)
        for samples, *arguments in jobs
    ]
    return list(cache.map_cached(function, keys, jobs.__getitem__, description))


def load_reference_clips(
    dataset_directory: Path, corpus: StoredCorpus
) -> dict[str, list[np.ndarray]]:
    """Load some of each speaker's recordings from `corpus`, at the speaker encoder's rate.

    They come from the training split of the dataset in `dataset_directory`.
    """
    if corpus.has_precomputed_features:
        return {}
    table = exclude_training_only(read_utterances(dataset_directory))
    return {
        speaker: [corpus.read_samples(key, SAMPLE_RATE) / INT16_FULL_SCALE for key in keys]
        for speaker, keys in sample_training_keys(table, REFERENCE_SECONDS).items()
    }


def compute_mos_scores(
    samples: Sequence[EvaluationSample], cache: ResultCache
) -> dict[str, MetricScores]:
    """Predict the MOS of each kind of audio in `samples`, through `cache`.

    Clips are concatenated by speaker, so that no window has two speakers.
    """
    speakers = dict.fromkeys(sample.speaker for sample in samples)
    scores = {}
    for kind, suffix in METRIC_SUFFIXES.items():
        windows = []
        for speaker in speakers:
            clips = [sample.audio[kind] for sample in samples if sample.speaker == speaker]
            windows += split_into_windows(clips, samples[0].sample_rate)
        values = map_clips_cached(predict_window_mos, list(zip(windows)), cache, "Predicting MOS")
        scores[f"mos{suffix}"] = MetricScores.from_arrays(values)
    return scores


def compute_speaker_similarity(
    samples: Sequence[EvaluationSample],
    reference_clips: Mapping[str, Sequence[np.ndarray]],
    cache: ResultCache,
) -> dict[str, MetricScores]:
    """Compare `samples` with each speaker's `reference_clips`, keeping embeddings in `cache`."""
    if not reference_clips:
        return {}
    kinds = "voice", "recording"
    jobs = [(sample.audio[kind], sample.sample_rate) for kind in kinds for sample in samples]
    jobs += [(clip, SAMPLE_RATE) for clips in reference_clips.values() for clip in clips]
    results = iter(map_clips_cached(compute_speaker_embedding, jobs, cache, "Comparing speakers"))
    embeddings = {kind: np.array(list(islice(results, len(samples)))) for kind in kinds}
    centroids = np.array(
        [compute_centroid(list(islice(results, len(clips)))) for clips in reference_clips.values()]
    )
    speaker_indices = np.array([list(reference_clips).index(sample.speaker) for sample in samples])
    texts = [sample.text for sample in samples]
    scores = {}
    for kind in kinds:
        cosines = (embeddings[kind] * centroids[speaker_indices]).sum(1)
        scores[f"similarity{METRIC_SUFFIXES[kind]}"] = MetricScores.from_arrays(cosines, 1, texts)
    if len(reference_clips) > 1:
        is_correct = (embeddings["voice"] @ centroids.T).argmax(1) == speaker_indices
        scores["speaker_accuracy"] = MetricScores.from_arrays(is_correct, 1, texts)
    return scores
