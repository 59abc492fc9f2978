import numpy as np
import pandas as pd
import pytest

from voiceloop.align.config import AlignerConfig
from voiceloop.align.ctc import SAMPLE_RATE, CtcAligner
from voiceloop.align.distillation import distill_aligner
from voiceloop.align.pretrained import align_with_pretrained_model
from voiceloop.align.search import search_monotonic_path
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.data.cache import ResultCache
from voiceloop.data.paths import PHONES_PATH
from voiceloop.text.words import deserialize_words


@pytest.mark.slow
def test_bundled_aligner_finds_word_starts_and_can_be_distilled(
    tiny_corpus, voice, prepare_corpus, tmp_path
):
    corpus, phones_path = prepare_corpus(tiny_corpus / "bdl", tmp_path), tmp_path / PHONES_PATH
    align_with_pretrained_model(corpus, phones_path, tmp_path, ResultCache(tmp_path / "cache"))
    student_config = AlignerConfig(blocks=2, width=48, steps=80)
    student = CtcAligner.from_bytes(distill_aligner(corpus, phones_path, tmp_path, student_config))
    word_errors, student_errors = [], []
    for key, serialized_words in pd.read_parquet(phones_path).words.items():
        words = deserialize_words(serialized_words)
        times = ShardedArrayStore(tmp_path / "times")[key]
        starts = times[np.cumsum([0, *(len(word.phones) for word in words[:-1])]), 0]
        expected_starts = [word.start for word in voice.speak(corpus.table.text[key], "bdl").words]
        word_errors += list(starts - expected_starts)
        samples = corpus.read_samples(key, SAMPLE_RATE)
        student_times = student.align_phones(samples, words, search_monotonic_path).times
        student_errors += list((student_times - times).flat)
    assert np.mean(np.abs(word_errors) <= 0.03) > 0.85
    assert np.mean(np.abs(student_errors) <= 0.03) > 0.8
