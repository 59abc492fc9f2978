import pytest
import torch

from voiceloop.training.cuda_graphs import CudaGraphFunction

EXPLODED_VALUES = [torch.nan, torch.inf, 1e30, 1e6]


def double_tensor(tensor):
    return (2 * tensor,)


def make_graph_function(error_factor):
    """Return a function whose graphs are wrong by `error_factor`, and a list of their replays."""
    replays = []

    def capture_function(function):
        return lambda: replays.append(1) or (error_factor * function()[0],)

    return CudaGraphFunction(double_tensor, capture_function), replays


@pytest.mark.parametrize("value", EXPLODED_VALUES)
def test_exploded_chunk_only_postpones_capture(value, caplog):
    function, replays = make_graph_function(1)
    for tensor in torch.full((3,), value), torch.ones(3):
        torch.testing.assert_close(function(tensor), double_tensor(tensor), equal_nan=True)
    replay_count = len(replays)
    function(torch.ones(3))
    assert len(replays) == replay_count + 1 and not caplog.messages


@pytest.mark.parametrize("error_factor", [1.1, torch.nan])
@pytest.mark.parametrize("value", EXPLODED_VALUES)
def test_exploded_chunk_does_not_verify_wrong_graph(value, error_factor, caplog):
    function, _ = make_graph_function(error_factor)
    function(torch.full((3,), value))
    assert function(torch.ones(3))[0].tolist() == [2, 2, 2]
    assert "results differ" in caplog.text
