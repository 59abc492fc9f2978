import torch
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.model.convolution import (
    compute_weight_gradient,
    convolve_history,
    stack_slot_history,
)


@given(st.integers(1, 130), st.integers(1, 24), st.integers(1, 3))
def test_convolution_equals_product_with_each_buffer(step_count, slot_count, batch_size):
    torch.manual_seed(0)
    weight = torch.randn(5, slot_count * 4, requires_grad=True)
    buffers = [torch.randn(batch_size, slot_count * 4)]
    for _ in range(step_count - 1):
        buffers.append(torch.cat([torch.randn(batch_size, 4), buffers[-1][:, :-4]], 1))
    expected, history = torch.stack(buffers) @ weight.T, stack_slot_history(buffers, 4)
    torch.testing.assert_close(convolve_history(history, weight), expected, atol=1e-4, rtol=0)
    output_gradient = torch.randn_like(expected)
    (expected_gradient,) = torch.autograd.grad(expected, weight, output_gradient)
    actual_gradient = compute_weight_gradient(history, output_gradient)
    torch.testing.assert_close(actual_gradient, expected_gradient, atol=1e-4, rtol=0)
