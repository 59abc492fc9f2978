"""Separating the person who speaks most in a recording from anyone else in it.

A change of microphone or room can move a speaker embedding as far as a change of person does. So
phrases are clustered, and a distant cluster still counts as the main speaker on another day if it
does not alternate with them, and has their pitch and formants.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import parselmouth
from scipy.cluster.hierarchy import fclusterdata

from voiceloop.evaluation.speaker_embeddings import compute_centroid
from voiceloop.prepare.voice_activity import SAMPLE_RATE

_MIN_RELIABLE_SECONDS = 2.0  # the embedding of a shorter phrase is noisy
_MAX_CLUSTERED_PHRASES = 500
# Cosine similarities:
_MIN_PHRASE_SIMILARITY = 0.75
_MIN_SHORT_PHRASE_SIMILARITY = 0.5
_MIN_SESSION_SIMILARITY = 0.62
_HIGH_SESSION_SIMILARITY = 0.78  # above this, pitch and formants are not compared
_MIN_SESSION_SECONDS = 15
_MAX_SESSION_SWITCHES = 4  # a misassigned phrase adds two
_MAX_TURN_SECONDS = 120  # more switches, with shorter runs between them, are a conversation
_PROFILE_SECONDS = 40
_MAX_PITCH_SEMITONES = 2.0
_MAX_FORMANT_LOG_RATIOS = 0.1, 0.075, 0.025  # of F2, F3 and F4; F1 varies with vocal effort

type PhraseReader = Callable[[np.ndarray], Iterable[np.ndarray]]


@dataclass(frozen=True)
class SpeakerLabels:
    """Flags for each phrase of a recording.

    Attributes:
        is_other_speaker: It is not the main speaker's.
        is_other_session: It sounds different, but is taken for the main speaker on another day.
    """

    is_other_speaker: np.ndarray
    is_other_session: np.ndarray


def label_speakers(
    embeddings: np.ndarray, durations: np.ndarray, read_phrases: PhraseReader
) -> SpeakerLabels:
    """Find the phrases that are not the main speaker's.

    Args:
        embeddings: Unit vectors [phrases, width], in order of time.
        durations: Each phrase's length in seconds.
        read_phrases: Returns the samples, at `SAMPLE_RATE`, of the phrases at sorted indices.
    """
    embeddings = embeddings.astype(np.float32)
    is_reliable = durations >= _MIN_RELIABLE_SECONDS
    if is_reliable.sum() < 2:
        return SpeakerLabels(*np.zeros((2, len(embeddings)), bool))
    centroids = _find_centroids(embeddings[is_reliable], durations[is_reliable])
    similarities = embeddings @ centroids.T
    clusters = similarities.argmax(1)
    # A cluster's members are its reliable phrases. The largest cluster comes first.
    members = {
        int(cluster): np.flatnonzero(is_reliable & (clusters == cluster))
        for cluster in np.unique(clusters[is_reliable])
    }
    main_cluster, *candidates = sorted(members, key=lambda key: -durations[members[key]].sum())

    @cache
    def get_profile(cluster: int) -> np.ndarray:
        indices = members[cluster]
        indices = indices[np.cumsum(durations[indices]) <= _PROFILE_SECONDS]
        return _measure_voice_profile(np.concatenate(list(read_phrases(indices))))

    accepted, session_clusters = [main_cluster], []
    for reference in accepted:  # it grows, so that acceptance is transitive
        for cluster in [cluster for cluster in candidates if cluster not in accepted]:
            indices = members[cluster]
            similarity = np.average(similarities[indices, reference], weights=durations[indices])
            if similarity >= _MIN_PHRASE_SIMILARITY and (
                reference == main_cluster
                or durations[members[reference]].sum() >= _MIN_SESSION_SECONDS
            ):
                accepted.append(cluster)
            elif _are_separate_sessions(indices, members[reference], durations) and (
                (similarity := centroids[cluster] @ centroids[reference])
                >= _HIGH_SESSION_SIMILARITY
                or (
                    similarity >= _MIN_SESSION_SIMILARITY
                    and _are_profiles_similar(get_profile(cluster), get_profile(reference))
                )
            ):
                accepted.append(cluster)
                session_clusters.append(cluster)
    is_distant = similarities.max(1) < _MIN_SHORT_PHRASE_SIMILARITY
    return SpeakerLabels(
        ~np.isin(clusters, accepted) | is_distant, np.isin(clusters, session_clusters)
    )


def _find_centroids(embeddings: np.ndarray, durations: np.ndarray) -> np.ndarray:
    stride = len(embeddings) // _MAX_CLUSTERED_PHRASES + 1
    weighted = (embeddings * durations[:, None])[::stride]
    labels = fclusterdata(
        weighted, 1 - _MIN_PHRASE_SIMILARITY, "distance", metric="cosine", method="average"
    )
    return np.stack([compute_centroid(list(weighted[labels == label])) for label in set(labels)])


def _are_separate_sessions(first: np.ndarray, second: np.ndarray, durations: np.ndarray) -> bool:
    """Return whether the phrases at the indices `first` and `second` are many and take no turns."""
    seconds = min(durations[first].sum(), durations[second].sum())
    switch_count = np.count_nonzero(np.diff(np.isin(np.union1d(first, second), first)))
    takes_turns = (
        switch_count > _MAX_SESSION_SWITCHES and 2 * seconds / switch_count < _MAX_TURN_SECONDS
    )
    return seconds >= _MIN_SESSION_SECONDS and not takes_turns


def _measure_voice_profile(samples: np.ndarray) -> np.ndarray:
    """Return the logarithms of the median F0, F2, F3 and F4 of `samples`, or NaN if unvoiced."""
    sound = parselmouth.Sound(samples.astype(np.float64), SAMPLE_RATE)
    pitch = sound.to_pitch(time_step=0.03, pitch_floor=60, pitch_ceiling=400)
    f0 = pitch.selected_array["frequency"]
    if not f0.any():
        return np.full(4, np.nan)
    median_f0 = np.median(f0[f0 > 0])
    # Praat's recommended ceilings for women and men.
    formants = sound.to_formant_burg(0.03, maximum_formant=5500 if median_f0 > 162 else 5000)
    frequencies = [
        [formants.get_value_at_time(number, time) for number in (2, 3, 4)]
        for time in pitch.xs()[f0 > 0]
    ]
    return np.log([median_f0, *np.nanmedian(frequencies, 0)])


def _are_profiles_similar(first: np.ndarray, second: np.ndarray) -> bool:
    tolerances = [_MAX_PITCH_SEMITONES * np.log(2) / 12, *_MAX_FORMANT_LOG_RATIOS]
    return bool((np.abs(first - second) <= tolerances).all())
