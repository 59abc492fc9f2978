"""The aligners' params. Reading them imports neither PyTorch nor an aligner."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class AlignerConfig:
    """The params under `ctc.network`. The fields are also stored in aligner.pt.

    Attributes:
        blocks: The number of convolution blocks.
        width: Their channels. The LSTM has half as many in each direction.
        dropout: The rate of dropout after each block.
        steps: The maximum number of training steps.
    """

    blocks: int = 3
    width: int = 128
    dropout: float = 0.1
    steps: int = 2000

    def __post_init__(self) -> None:
        for name in "blocks", "width", "steps":
            if (value := getattr(self, name)) < 1:
                raise ValueError(f"{name} is {value}, and must be at least 1")
        if self.width % 2:
            raise ValueError(f"width is {self.width}, and must be even")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout is {self.dropout}, and must be from 0 to under 1")


@dataclass(frozen=True, kw_only=True)
class CtcSettings:
    """The params under `ctc`: the path `search`, and the `network` that scores frames."""

    search: Literal["mas", "dijkstra"] = "mas"
    network: AlignerConfig = field(default_factory=AlignerConfig)


@dataclass(frozen=True, kw_only=True)
class MfaSettings:
    """The params under `mfa`.

    Attributes:
        pretrained_below_minutes: A shorter English corpus is aligned by the bundled model.
    """

    pretrained_below_minutes: float = 20
