import pytest
import torch

from voiceloop.training.optimizer import Muon


def test_muon_matches_pytorch():
    torch.manual_seed(0)
    actual, expected = (torch.nn.Parameter(torch.ones(12, 8)) for _ in range(2))
    muon = Muon([actual], 0.1)
    reference = torch.optim.Muon([expected], 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        actual.grad = torch.randn(12, 8)
        expected.grad = actual.grad.clone()
        muon.step(0.1, torch.ones(()))
        reference.step()
    torch.testing.assert_close(actual, expected, atol=5e-3, rtol=0)


@pytest.mark.parametrize("rank", [1, 4, 40])
def test_muon_applies_polynomial_to_each_singular_value(rank):
    """Real gradients have low rank, where rounding in the Gram matrix would matter most."""
    torch.manual_seed(0)
    matrix = torch.zeros(40, 400)
    matrix.grad = torch.randn(40, rank) @ torch.randn(rank, 400) * 1e-4
    Muon([matrix], 0).step(0.25, torch.ones(()))
    left, values, right = torch.linalg.svd(matrix.grad.double(), full_matrices=False)
    values = values / values.norm()
    for _ in range(5):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    expected = -(left * values) @ right
    assert (matrix - expected).norm() < 1e-3 * expected.norm()
