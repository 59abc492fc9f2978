"""The export in the real programs that run Piper voices."""

import json
import shutil

import numpy as np
import pytest
from piper_tts.phoneme_ids import DEFAULT_PHONEME_ID_MAP
from scipy.signal import welch

from benchmarks.hosts import HOSTS, WEB_RUNTIME_DIRECTORY
from voiceloop.runtime.onnx_sessions import open_onnx_session

pytestmark = pytest.mark.slow

TEXT = "Seven small boats came slowly home."


def compute_spectrum_db(samples):
    power = welch(samples, nperseg=64)[1][1:22]
    return 10 * np.log10(power / power.sum())


@pytest.mark.parametrize("host", HOSTS)
def test_host_speaks_like_synth_and_obeys_length_scale(host, model_path, voice):
    if host == "chromium" and not (shutil.which("chromium") and WEB_RUNTIME_DIRECTORY.is_dir()):
        pytest.skip("needs Chromium and `npm install --no-save onnxruntime-web`")
    expected = voice.speak(TEXT, "slt").samples
    with HOSTS[host](model_path) as speak_text:
        normal, slow = speak_text(TEXT, 1.0), speak_text(TEXT, 1.5)
    assert normal.sample_rate == voice.sample_rate
    assert len(normal.samples) == pytest.approx(len(expected), rel=0.1)  # sherpa shortens silence
    assert len(slow.samples) / len(normal.samples) == pytest.approx(1.5, rel=0.1)
    assert np.abs(compute_spectrum_db(normal.samples) - compute_spectrum_db(expected)).max() < 2


def test_files_are_small_and_carry_notice_and_default_ids(model_path, voice):
    config = json.loads(model_path.with_suffix(".onnx.json").read_bytes())
    metadata = open_onnx_session(model_path).get_modelmeta().custom_metadata_map
    assert model_path.stat().st_size < 12e6
    assert config["notice"] == metadata["notice"] == voice.notice != ""
    code_points = {key: ids for key, ids in DEFAULT_PHONEME_ID_MAP.items() if len(key) == 1}
    assert code_points.items() <= config["phoneme_id_map"].items()


@pytest.mark.parametrize("ids", [[], [1, 0, 2], [1, 0, 10, 0, 2], [1, 0, 9999, 0, -5, 2]])
@pytest.mark.parametrize("length_scale", [1, 0, 1e9])
def test_input_without_phones_gives_short_finite_audio(model_session, ids, length_scale):
    inputs = {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)]),
        "scales": np.array([0.667, length_scale, 0.8], np.float32),
    }
    (samples,) = model_session.run(None, inputs)
    assert 0 < samples.size < 4 * 24_000 and np.abs(samples).max() < 0.1


@pytest.fixture(scope="module")
def model_session(model_path):
    return open_onnx_session(model_path)
