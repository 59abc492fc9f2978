import numpy as np
import pandas as pd
import pytest
import soundfile

from voiceloop.align.corpus_alignment import ENGLISH_MODEL_PATH
from voiceloop.align.mfa import MfaClip, align_clips
from voiceloop.runtime.progress import send_progress_to
from voiceloop.text.frontend import phonemize_text


@pytest.mark.slow
def test_bundled_model_aligns_real_speech_and_accepts_foreign_phones(shared_directory):
    """The HTS demo's labels use another phone set, so each start is compared with the nearest."""
    corpus_directory = shared_directory / "corpora/arctic/cmu_us_slt_arctic"
    labels = pd.read_csv(shared_directory / "reference/slt-phone-times.tsv", sep="\t")
    clips, reference_boundaries = [], []
    for line in (corpus_directory / "etc/txt.done.data").read_text().splitlines()[:8]:
        name, text, _ = line.strip("( ").split('"')
        samples = soundfile.read(corpus_directory / f"wav/{name.strip()}.flac", dtype="int16")[0]
        words = [word.unstressed_phones for word in phonemize_text(text, "en-us")]
        clips.append(MfaClip(0, samples, words))
        reference_boundaries.append(labels.end_seconds[labels.utterance == name.strip()].to_numpy())
    clips[0].words[0][0] = "ɔ̃"
    overlong_clip = MfaClip(0, clips[0].samples[:8000], clips[1].words * 3)
    events = []
    with send_progress_to(events.append):
        results = align_clips([*clips, overlong_clip], 30, ENGLISH_MODEL_PATH.read_bytes())
    assert results.pop() is None
    assert list(map(len, results)) == [sum(map(len, clip.words)) for clip in clips]
    errors = [
        np.abs(times[:, :1] - boundaries).min(1)
        for times, boundaries in zip(results, reference_boundaries, strict=True)
    ]
    assert np.mean(np.concatenate(errors) <= 0.02) > 0.75
    percentages = [event.completed for event in events]
    assert percentages == sorted(percentages) and percentages[-1] == events[-1].total
