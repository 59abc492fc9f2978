import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from voiceloop.vocoders.enhancement import correct_modulation, scale_duration_contrast
from voiceloop.voicefile.world_columns import APERIODICITY, LOG_F0, VOICING


@pytest.mark.parametrize("hop_ms", [5, 10])
def test_modulation_sharpens_cepstra_and_smooths_f0(hop_ms):
    frames = np.random.default_rng(0).standard_normal((80, 63)).astype(np.float32)

    def smooth(values, width_ms):
        return gaussian_filter1d(values, width_ms / hop_ms, 0, mode="nearest")

    corrected, cepstra = correct_modulation(frames, hop_ms, 1), frames[:, 2:60]
    assert corrected[:, 2:60] == pytest.approx(2 * cepstra - smooth(cepstra, 15), abs=0.01)
    assert corrected[:, LOG_F0] == pytest.approx(smooth(frames[:, LOG_F0], 35), abs=0.01)
    other_columns = [0, 1, VOICING, APERIODICITY]
    assert np.array_equal(corrected[:, other_columns], frames[:, other_columns])


def test_duration_contrast_keeps_typical_duration():
    scaled = scale_duration_contrast(np.array([0.05, 0.1, 0.0, 0.2]), 2)
    assert scaled == pytest.approx([0.025, 0.1, 0, 0.4], abs=1e-6)
