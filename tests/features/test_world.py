import numpy as np
import pytest
from distributed import LocalCluster

from voiceloop.audio.resampling import resample_audio
from voiceloop.corpora.folder.reader import read_corpus_directory
from voiceloop.corpora.ingest import ingest_recordings
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import CorpusManifest
from voiceloop.dataset.feature_extraction import extract_features
from voiceloop.features.libraries import import_library
from voiceloop.features.world import WorldFeatures
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.vocoders.cepstrum import build_log_amplitude_basis, convert_to_lower_sample_rate
from voiceloop.voicefile.config import FeatureConfig

pyworld, pysptk = import_library("pyworld"), import_library("pysptk")


def create_extractor(hop_ms, sample_rate=16000, **settings):
    return WorldFeatures(FeatureConfig.from_sample_rate("world", sample_rate, hop_ms, **settings))


@pytest.mark.slow
def test_columns_match_pyworld_and_pysptk(voice):
    samples = resample_audio(
        voice.speak("She sells shells.", "slt").samples, voice.sample_rate, 16000
    )
    samples = (samples * 32767).astype(np.int16)
    frames = create_extractor(5, f0="dio").extract_frames(samples)
    f0, envelope, aperiodicity = pyworld.wav2world(samples / 32768, 16000)
    assert frames.shape == (len(f0), 63) and 0.2 < (f0 > 0).mean() < 0.9
    np.testing.assert_allclose(
        frames[:, :60], pysptk.sp2mc(envelope * 32768**2, 59, 0.58), atol=1e-4
    )
    np.testing.assert_array_equal(frames[:, 60], f0 > 0)
    np.testing.assert_allclose(np.exp(frames[f0 > 0, 61]), f0[f0 > 0], rtol=1e-5)
    assert f0[f0 > 0].min() - 1 < np.exp(frames[:, 61]).min()
    np.testing.assert_allclose(
        frames[:, 62:], pyworld.code_aperiodicity(aperiodicity, 16000), atol=1e-4
    )


@pytest.mark.parametrize("method", ["dio", "harvest"])
def test_silent_clip_has_finite_frames(method):
    frames = create_extractor(10, f0=method).extract_frames(np.zeros(8000, np.int16))
    assert frames.shape == (51, 63) and np.isfinite(frames).all() and not frames[:, 60].any()


@pytest.mark.slow
def test_cluster_gives_same_frames(tiny_corpus, tmp_path, monkeypatch):
    ingest_recordings(
        CorpusManifest(read_corpus_directory(tiny_corpus).utterances[:4], []),
        tmp_path / "corpus",
        ResultCache(tmp_path / "cache"),
    )
    extract_features(
        StoredCorpus(tmp_path / "corpus"),
        tmp_path / "local",
        create_extractor(10).config,
        ResultCache(tmp_path / "local cache"),
    )
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        monkeypatch.setenv("VOICELOOP_SCHEDULER", cluster.scheduler_address)
        extract_features(
            StoredCorpus(tmp_path / "corpus"),
            tmp_path / "remote",
            create_extractor(10).config,
            ResultCache(tmp_path / "remote cache"),
        )
        assert cluster.scheduler.n_tasks > 0
    assert len(ShardedArrayStore(tmp_path / "remote")) == 4
    assert compute_fingerprint(tmp_path / "local") == compute_fingerprint(tmp_path / "remote")


@pytest.mark.slow
def test_narrowband_recording_has_same_spectrum_at_either_sample_rate(voice):
    samples = voice.speak("She sells shells.", "slt", sample_rate=16000).samples * 32767
    narrowband, wideband = create_extractor(10), create_extractor(10, 24000)
    expected, wideband_frames = (
        narrowband.extract_frames(samples),
        wideband.extract_frames(resample_audio(samples, 16000, 24000)),
    )
    frequencies_hz = np.linspace(200, 7000, 50)
    converted = convert_to_lower_sample_rate(wideband_frames, wideband.config, narrowband.config)[
        : len(expected)
    ]
    differences = (converted - expected)[:, :60] @ build_log_amplitude_basis(
        frequencies_hz, narrowband.config
    )
    assert np.abs(differences).mean() < 0.15 and abs(differences.mean()) < 0.03
    passband_level, stopband_level = (
        wideband_frames[:, :60]
        @ build_log_amplitude_basis(np.array([7000, 10000]), wideband.config)
    ).mean(0)
    assert stopband_level < passband_level - 2.5
