import numpy as np
import pytest

from voiceloop.voicefile.quantization import quantize_rows


@pytest.mark.parametrize("width", [1, 2, 255, 256])
def test_rows_round_to_nearest_code_and_product_pairs_fit_16_bits(width):
    matrix = np.random.default_rng(0).standard_normal((300, width), np.float32)
    matrix[:3] = [[0], [1], [-1]]
    codes, scales = quantize_rows(matrix)
    assert (np.abs(codes * scales - matrix.T) <= 0.5001 * scales).all()
    assert np.abs(codes[:, 1:]).max(0).min() >= 63
    pairs = np.pad(codes.astype(int), ((0, width % 2), (0, 0))).reshape(-1, 2, 300)
    for inputs in [255, 255], [255, 0], [0, 255]:
        assert np.abs(np.array(inputs) @ pairs).max() < 2**15
