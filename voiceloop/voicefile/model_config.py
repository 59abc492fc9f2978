"""The name, sizes and options of an acoustic model. The defaults are the paper's model."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from voiceloop.voicefile.config import MAX_STORED_INTEGER, Meta

_Size = Annotated[int, Meta(ge=1, le=MAX_STORED_INTEGER)]


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    """A recipe's `model` section, which voices and checkpoints store."""

    name: str = "loop"  # of the acoustic model
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # specific to `name`

    embedding: _Size = 256
    slots: _Size = 20
    gaussians: _Size = 10
    # Hidden widths of N_a, N_u and N_o. None is a tenth of the buffer.
    attention_hidden: _Size | None = None
    update_hidden: _Size | None = None
    output_hidden: _Size | None = None
    output_width: _Size | None = None  # None is `embedding`
    limit_norms: bool = True  # keep phone and speaker embeddings within the unit ball

    frames_per_step: Annotated[int, Meta(ge=1, le=64)] = 1
    aligned: bool = False  # train on the aligner's positions, and learn to advance as they do
    marks: bool = False  # read stress, word and clause position and punctuation too
    context: tuple[_Size, ...] = ()  # the dilation of each convolution over the phones
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    speaker_context: bool = False  # condition those convolutions on the speaker
    described_speakers: bool = False  # embeddings are statistics of speech, and are not trained
    postnet: tuple[_Size, ...] = ()  # the dilation of each convolution over the finished steps
    postnet_width: _Size = 256
