"""Generating frames from tokens with a voice's `start`, `step` and `postnet` graphs."""

from functools import cache, partial
from itertools import pairwise

import numpy as np

from voiceloop.synthesis.loop_network import LoopNetwork, has_left_tokens
from voiceloop.synthesis.registry import GenerationResult
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.graph_session import MAX_TENSOR_BYTES, GraphSession
from voiceloop.voicefile.tracing.array import FLOAT, INT
from voiceloop.voicefile.tracing.builder import ValueInfo
from voiceloop.voicefile.tracing.models import open_traced_session

_START_MS = 1440  # enough for the vocoder's first part, after smoothing and a quick pace
_SPEAKER_WEIGHTS = ValueInfo("speaker_weights", FLOAT, ["speakers"])
_LOOP_INPUTS = [
    ValueInfo("tokens", INT, ["count", "columns"]),
    _SPEAKER_WEIGHTS,
    ValueInfo("max_steps", INT, []),
    ValueInfo("initial_buffer", FLOAT, [1, "width"]),
    ValueInfo("forced_positions", FLOAT, ["steps"]),
]
_POSTNET_INPUTS = [
    ValueInfo("buffers", FLOAT, ["steps", "width"]),
    ValueInfo("attention", FLOAT, ["steps", "count"]),
    ValueInfo("phones", FLOAT, [1, "count", "embedding"]),
    _SPEAKER_WEIGHTS,
]

type _NamedArrays = dict[str, np.ndarray]


class LoopGenerator:
    """The `FrameGenerator` of `voice_file`'s autoregressive model."""

    def __init__(self, voice_file: VoiceFile) -> None:
        self._network = network = LoopNetwork(voice_file)
        self._open_loop = cache(partial(_open_loop, voice_file, network))
        self._open_loop(*(value.name for value in _LOOP_INPUTS[:3]))  # a corrupt voice fails here
        self._postnet = None
        if voice_file.model.postnet:
            trace = network.trace_postnet
            self._postnet = open_traced_session(voice_file, "postnet", trace, _POSTNET_INPUTS)
        self._frames_per_step = voice_file.model.frames_per_step
        self._has_early_start = voice_file.inference.early_start
        self._start_steps = _START_MS // network.step_ms
        self._context_steps = 2 * sum(voice_file.model.postnet)  # its reach to each side

    def generate_frames(
        self,
        tokens: np.ndarray,
        speaker_weights: np.ndarray,
        initial_buffer: np.ndarray | None = None,
        forced_end_times: np.ndarray | None = None,
    ) -> GenerationResult:
        network, inputs = self._network, {"initial_buffer": initial_buffer}
        max_steps = network.compute_step_limit(len(tokens))
        if forced_end_times is not None:
            times = np.arange(0, forced_end_times[-1], network.step_ms / 1000)
            forced_positions = np.interp(
                times, [0, *forced_end_times], np.arange(len(tokens) + 1) - 0.5
            )
            inputs["forced_positions"], max_steps = forced_positions.astype(FLOAT), len(times)
        steps = self._run_loop(tokens, speaker_weights, max_steps, inputs)
        edges = [0, *[self._start_steps] * self._has_separate_start(steps), len(steps["positions"])]
        return self._finish_steps(steps, speaker_weights, edges)

    def generate_start(
        self, tokens: np.ndarray, speaker_weights: np.ndarray, initial_buffer: np.ndarray | None
    ) -> GenerationResult | None:
        """Return exactly the first frames of `generate_frames`, or None if they need the rest.

        Tokens that they do not finish end with the last frame.
        """
        if not self._has_early_start:
            return None
        max_steps, inputs = (
            self._start_steps + self._context_steps,
            {"initial_buffer": initial_buffer},
        )
        steps = self._run_loop(tokens, speaker_weights, max_steps, inputs)
        if not self._has_separate_start(steps):
            return None
        return self._finish_steps(steps, speaker_weights, [0, self._start_steps])

    def _has_separate_start(self, steps: _NamedArrays) -> bool:
        is_long = len(steps["positions"]) >= self._start_steps + self._context_steps
        return self._has_early_start and is_long

    def _run_loop(
        self,
        tokens: np.ndarray,
        speaker_weights: np.ndarray,
        max_steps: int,
        optional_inputs: dict[str, np.ndarray | None],
    ) -> _NamedArrays:
        step_bytes = (self._network.buffer_width + len(tokens)) * FLOAT.itemsize
        inputs = {
            "tokens": tokens,
            "speaker_weights": speaker_weights,
            "max_steps": np.array(min(max_steps, MAX_TENSOR_BYTES // step_bytes), INT),
        } | {name: array for name, array in optional_inputs.items() if array is not None}
        session = self._open_loop(*inputs)
        return dict(zip(session.output_names, session.run(None, inputs), strict=True))

    def _finish_steps(
        self, steps: _NamedArrays, speaker_weights: np.ndarray, edges: list[int]
    ) -> GenerationResult:
        """Return `steps` up to the last of `edges`, with the post-net run between each two."""
        attention, positions = steps["attention"][: edges[-1]], steps["positions"][: edges[-1]]
        frames = steps["frames"][: edges[-1] * self._frames_per_step]
        if self._postnet:
            # Its 8-bit rounding depends on all of its input, so a start needs a call of its own.
            changes = [self._run_postnet(steps, speaker_weights, *span) for span in pairwise(edges)]
            frames = frames + np.concatenate(changes)
        token_count = attention.shape[1]
        is_finished = positions[-1] >= token_count - 0.5 or has_left_tokens(
            attention[-1], steps["last_token_ms"]
        )
        return GenerationResult(
            frames=frames,
            attention=attention,
            token_end_times=self._network.compute_token_end_times(positions, token_count),
            is_finished=bool(is_finished and np.isfinite(frames).all()),
            buffer=steps["buffer"],
        )

    def _run_postnet(
        self, steps: _NamedArrays, speaker_weights: np.ndarray, start: int, stop: int
    ) -> np.ndarray:
        assert self._postnet is not None
        window = slice(max(start - self._context_steps, 0), stop + self._context_steps)
        inputs = {name: steps[name][window] for name in ("buffers", "attention")}
        inputs |= {"phones": steps["phones"], "speaker_weights": speaker_weights}
        (change,) = self._postnet.run(None, inputs)
        first, last = ((step - window.start) * self._frames_per_step for step in (start, stop))
        return change[first:last]


def _open_loop(voice_file: VoiceFile, network: LoopNetwork, *input_names: str) -> GraphSession:
    inputs = [value for value in _LOOP_INPUTS if value.name in input_names]
    return open_traced_session(voice_file, "start or step", network.trace_steps, inputs)
