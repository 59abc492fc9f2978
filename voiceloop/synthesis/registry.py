"""The frame generator of each acoustic model, and the interface that each implements."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from voiceloop.runtime.registry import Registry
from voiceloop.voicefile.archive import VoiceFile


@dataclass(frozen=True, kw_only=True)
class GenerationResult:
    """One utterance, as an acoustic model generated it."""

    frames: np.ndarray  # [time, columns], standardised
    attention: np.ndarray  # [steps, tokens]
    token_end_times: np.ndarray  # [tokens], in seconds
    is_finished: bool  # whether the model stopped before the step limit
    buffer: np.ndarray  # the state after the last step


class FrameGenerator(Protocol):
    """Runs a voice's acoustic model without teacher forcing."""

    def __init__(self, voice_file: VoiceFile) -> None: ...

    def generate_frames(
        self,
        tokens: np.ndarray,
        speaker_weights: np.ndarray,
        initial_buffer: np.ndarray | None = None,
        forced_end_times: np.ndarray | None = None,
    ) -> GenerationResult:
        """Generate the frames of `tokens`.

        Args:
            tokens: One row for each phone: its id and its marks.
            speaker_weights: Each speaker's fraction of the blend.
            initial_buffer: The `buffer` of an earlier result, to start from.
            forced_end_times: When each token must end, in seconds, for an aligned model.
        """


@runtime_checkable
class EarlyStartGenerator(Protocol):
    """A `FrameGenerator` that may give an utterance's first frames without generating the rest."""

    def generate_start(
        self, tokens: np.ndarray, speaker_weights: np.ndarray, initial_buffer: np.ndarray | None
    ) -> GenerationResult | None: ...


GENERATORS = Registry[type[FrameGenerator]](
    "generator", {"loop": "voiceloop.synthesis.loop_generator:LoopGenerator"}
)


def open_generator(voice_file: VoiceFile) -> FrameGenerator:
    """Create the generator of the acoustic model that `voice_file` names.

    A model without an entry exports the loop's `start` and `step` graphs, so its voices speak
    where its own module is not installed.
    """
    name = voice_file.model.name
    return GENERATORS[name if name in GENERATORS else "loop"](voice_file)
