import logging
import platform
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from voiceloop.align import mfa
from voiceloop.align.config import AlignerConfig, CtcSettings, MfaSettings
from voiceloop.align.corpus_alignment import align_corpus
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.data.cache import ResultCache
from voiceloop.data.paths import PHONES_PATH


@pytest.mark.slow
def test_linux_on_arm_falls_back_to_ctc(tmp_path, monkeypatch, voice, prepare_corpus, caplog):
    (source_directory := tmp_path / "anna").mkdir()
    voice.speak("Good morning.").save(audio_path := source_directory / "a.wav")
    audio_path.with_suffix(".txt").write_text("Good morning.")
    corpus = prepare_corpus(source_directory, tmp_path)
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.delattr(mfa, "ensure_mfa_installed")
    caplog.set_level(logging.INFO)
    align_corpus(
        corpus=corpus,
        phones_path=tmp_path / PHONES_PATH,
        output_directory=tmp_path / "alignments",
        language="en-us",
        settings=MfaSettings(),
        cache=ResultCache(tmp_path / "cache"),
        fallback_settings=CtcSettings(network=AlignerConfig(width=8, steps=2)),
    )
    times = ShardedArrayStore(tmp_path / "alignments/times")["anna/a"]
    assert len(times) > 5 and np.all(np.diff(times) > 0)
    assert times.max() <= soundfile.info(audio_path).duration + 0.02
    assert "the CTC aligner is used" in caplog.text


def test_mfa_alignment_does_not_import_pytorch():
    code = "import sys, voiceloop.align.corpus_alignment; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
