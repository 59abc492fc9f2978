"""The vocoders by name, and the interface that each implements."""

from collections.abc import Iterator
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.registry import Registry
from voiceloop.voicefile.archive import VoiceFile


class Vocoder(Protocol):
    """Converts frames [time, columns], in their natural units, to audio."""

    frame_format: ClassVar[str]  # it reads any features that declare the same format
    needs_training: ClassVar[bool]

    def __init__(self, voice_file: VoiceFile) -> None: ...

    def enhance_frames(self, frames: np.ndarray) -> np.ndarray:
        """Return a copy of generated `frames`, with the detail that training averaged away."""

    def vocode_frames(self, frames: np.ndarray) -> np.ndarray:
        """Return float32 samples at the voice's sample rate. Equal `frames` give equal samples."""


@runtime_checkable
class StreamingVocoder(Protocol):
    """A `Vocoder` that can give the start of an utterance before it renders the rest."""

    def stream_samples(self, frames: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the samples of `vocode_frames`, in consecutive parts."""


@runtime_checkable
class TraceableVocoder(Protocol):
    """A `Vocoder` that `export piper` can record. Its `enhance_frames` must be traceable too."""

    def trace_samples(self, frames: Any, rng: Any) -> Any:
        """Record `vocode_frames` of symbolic `frames`. `rng` stands for a NumPy generator."""


VOCODERS = Registry[type[Vocoder]](
    "vocoder",
    {
        "learned": "voiceloop.vocoders.learned:LearnedVocoder",
        "world": "voiceloop.vocoders.world:WorldVocoder",
        "griffinlim": "voiceloop.vocoders.griffinlim:GriffinLimVocoder",
    },
)


def get_vocoder_type(voice_file: VoiceFile) -> type[Vocoder]:
    """Return the class of the vocoder that `voice_file` names."""
    name = voice_file.inference.vocoder
    if name not in VOCODERS:
        raise VoiceLoopError(
            f"{voice_file.source} has the vocoder {name[:40]!r}: upgrade voiceloop, or import the "
            "module that registers it"
        )
    return VOCODERS[name]


def open_vocoder(voice_file: VoiceFile) -> Vocoder:
    """Create the vocoder that `voice_file` names."""
    return get_vocoder_type(voice_file)(voice_file)
