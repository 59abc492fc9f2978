"""Selecting clean recordings from a corpus that was recorded in many rooms."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from voiceloop.corpora.clip_quality import measure_clip_quality
from voiceloop.corpora.ingest import compute_clip_keys
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import Utterance

_MIN_CLIP_SNR_DB = 35
_MIN_SPEAKER_SNR_DB = 40
_MAX_CLIPPED_FRACTION = 0.001
_MIN_BANDWIDTH_HZ = 7000
# A studio measures 38 dB, and 18 dB with a simulated reverberation time of 0.2 s.
_MIN_SPEAKER_DECAY_DB = 20


def select_clean_utterances(utterances: list[Utterance], cache: ResultCache) -> list[Utterance]:
    """Return the `utterances` that are clean, of the speakers whose rooms are quiet and dry."""
    if not utterances:
        return []
    qualities = cache.map_cached(
        measure_clip_quality,
        compute_clip_keys(utterances, measure_clip_quality.__module__),
        lambda index: (utterances[index].audio, utterances[index].span),
        "Measuring recordings",
    )
    table = pd.DataFrame(map(asdict, qualities))
    medians = table.groupby(pd.Series([u.speaker for u in utterances])).transform("median")
    is_clean = (
        (table.snr_db >= _MIN_CLIP_SNR_DB)
        & (table.clipped_fraction <= _MAX_CLIPPED_FRACTION)
        & (table.bandwidth_hz >= _MIN_BANDWIDTH_HZ)
        & (medians.snr_db >= _MIN_SPEAKER_SNR_DB)
        & (medians.decay_db >= _MIN_SPEAKER_DECAY_DB)
    )
    return [utterances[index] for index in np.flatnonzero(is_clean)]
