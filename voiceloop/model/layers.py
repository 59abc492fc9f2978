"""The building blocks of the acoustic model."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from voiceloop.model.convolution import convolve_history
from voiceloop.model.unrolling import LayerFunction, unroll_linear


class MLP(nn.Module):
    """Two linear layers around a ReLU. A `hidden_width` of None is a tenth of `input_width`."""

    def __init__(self, input_width: int, hidden_width: int | None, output_width: int) -> None:
        super().__init__()
        self.first = nn.Linear(input_width, hidden_width or input_width // 10)
        self.second = nn.Linear(self.first.out_features, output_width)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.second(self.first(inputs).relu())

    def unroll_layers(
        self, step_count: int, batch_size: int, dtype: torch.dtype, slot_width: int | None = None
    ) -> LayerFunction:
        """Return this module as a function for a loop. The arguments are `unroll_linear`'s."""
        first = unroll_linear(self.first, step_count, batch_size, dtype, slot_width)
        second = unroll_linear(self.second, step_count, batch_size, dtype)
        return lambda inputs: second(first(inputs).relu_())

    def apply_to_history(self, history: Tensor) -> Tensor:
        """Apply this module to each buffer in a `history` of slots: [steps, batch, outputs]."""
        return self.second((convolve_history(history, self.first.weight) + self.first.bias).relu_())


class ResidualConvolution(nn.Module):
    """A residual convolution with 5 taps over [batch, time, width], which ignores padding."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.window = nn.Linear(5 * width, width)
        self.mix = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        padding = 2 * self.dilation
        padded = functional.pad(self.norm(inputs) * mask, (0, 0, padding, padding))
        taps = [
            padded[:, offset : offset - 2 * padding or None]
            for offset in range(0, 2 * padding + 1, self.dilation)
        ]
        return inputs + self.mix(self.dropout(self.window(torch.cat(taps, -1)).relu()))


class Postnet(nn.Module):
    """Corrects the decoder's frames. Unlike the decoder, it sees later steps and durations."""

    def __init__(
        self,
        *,
        input_width: int,
        speaker_width: int,
        width: int,
        dilations: Sequence[int],
        output_width: int,
    ) -> None:
        super().__init__()
        self.input = nn.Linear(input_width, width)
        self.offsets = nn.ModuleList(nn.Linear(speaker_width, width) for _ in dilations)
        self.blocks = nn.ModuleList(
            ResidualConvolution(width, dilation, 0) for dilation in dilations
        )
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, output_width)
        nn.init.zeros_(self.output.weight)
        with torch.no_grad():
            for parameter in self.offsets.parameters():
                parameter.mul_(0.2)

    def forward(self, inputs: Tensor, speaker_embeddings: Tensor, step_mask: Tensor) -> Tensor:
        """Map `inputs` [batch, steps, width] to residuals. `step_mask` is [batch, steps, 1]."""
        hidden = self.input(inputs)
        for offset, block in zip(self.offsets, self.blocks, strict=True):
            speaker_offset = offset(speaker_embeddings).unsqueeze(1)
            hidden = block(hidden + speaker_offset, step_mask.to(hidden.dtype))
        return self.output(self.norm(hidden))
