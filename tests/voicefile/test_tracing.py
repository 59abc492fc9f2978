"""Traced NumPy code, run by ONNX Runtime, against NumPy itself."""

import numpy as np
import onnx
import pytest

from voiceloop.runtime.onnx_sessions import open_onnx_session
from voiceloop.voicefile.tracing.array import FLOAT, INT, TracingError
from voiceloop.voicefile.tracing.builder import GraphBuilder, ValueInfo
from voiceloop.voicefile.tracing.loop import trace_loop
from voiceloop.voicefile.tracing.models import trace_function

INPUTS = [ValueInfo("x", FLOAT, ["rows", 4]), ValueInfo("n", INT, ["rows"])]


def trace_model(function):
    builder = GraphBuilder()
    outputs = trace_function(lambda x, n: {"y": function(x, n)}, INPUTS, builder)
    return builder.serialize_model(INPUTS, outputs)


def assign_slices(x, n):
    x = x.copy()
    x[:, 1] = n
    x[:, 2:] *= 2
    x[-1] = 7
    x[: n.shape[0] // 2] += x[0]
    return x


FUNCTIONS = {
    "arithmetic": lambda x, n: (2 - x) * n[:, None] / 3 + np.abs(-x) ** 1.5,
    "integer division": lambda x, n: np.stack([n // 3, n % 3, -n // 2]),
    "masks": lambda x, n: np.where((n > 0) & ~(n == 2) | (n != n), x[:, 0], 5),
    "selection": lambda x, n: x[n >= n.mean(), ::-1][..., None, -2:0:-1],
    "take": lambda x, n: x.take(n, 0, mode="wrap") + x.take(n, 0, mode="clip"),
    "assignment": assign_slices,
    "reductions": lambda x, n: x.sum(1, keepdims=True) + x.max(0) + x.min() + (n > 3).any(),
    "argmax": lambda x, n: np.argmax(x, 1),
    "products": lambda x, n: np.eye(4)[:2] @ x.T @ x[:, 0],
    "running": lambda x, n: np.maximum.accumulate(n) + np.cumsum(n > 0),
    "quantiles": lambda x, n: np.quantile(x, 0.9) + np.median(x[:, 0]),
    "interp": lambda x, n: np.interp(np.arange(-2, 9, 0.5, like=x), np.cumsum(n % 2), x[:, 0]),
    "searchsorted": lambda x, n: np.searchsorted(np.cumsum(n % 3), n),
    "bincount": lambda x, n: np.bincount(n % 5, x[:, 0], 5),
    "sinc": lambda x, n: np.sinc(n / 2) + np.log10(x[:, 0].clip(0.1, 1)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_traced_function_matches_numpy(name):
    model = trace_model(FUNCTIONS[name])
    onnx.checker.check_model(onnx.load_from_string(model))
    session, rng = open_onnx_session(model), np.random.default_rng(0)
    for row_count in 1, 2, 3, 8, 33:
        x, n = rng.standard_normal((row_count, 4), np.float32), rng.integers(-9, 9, row_count)
        (actual,), expected = session.run(None, {"x": x, "n": n}), FUNCTIONS[name](x, n)
        assert (actual.shape, actual.dtype.kind) == (expected.shape, expected.dtype.kind)
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def test_loop_stops_at_condition_or_limit():
    def sum_until_ten(x, n):
        def add_item(index, total):
            return total + n[index] < 10, [total + n[index]], [total]

        return trace_loop(add_item, n.shape[0], [n.convert_operand(0)])[1][0]

    session = open_onnx_session(trace_model(sum_until_ten))
    for items, expected in ([4, 4, 4, 4], [0, 4, 8]), ([1, 2], [0, 1]):
        inputs = {"x": np.zeros((len(items), 4), np.float32), "n": np.array(items)}
        assert session.run(None, inputs)[0].tolist() == expected


@pytest.mark.parametrize(
    "function",
    [lambda x, n: x if n.any() else -x, lambda x, n: x[: len(n)], lambda x, n: np.linalg.inv(x)],
)
def test_untraceable_code_is_an_error(function):
    with pytest.raises(TracingError):
        trace_model(function)
