"""A voice's `start`, `step` and `postnet` graphs, traced as the generation of an utterance."""

from typing import Any

import numpy as np

from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.errors import make_corrupt_voice_error
from voiceloop.voicefile.tracing.array import SymbolicArray
from voiceloop.voicefile.tracing.loop import trace_loop
from voiceloop.voicefile.tracing.stored_graphs import StoredGraph

STEP_OUTPUT_NAMES = ["next_buffer", "next_means", "frames", "attention", "position"]
# Generation stops unfinished after this much audio.
_BASE_LIMIT_MS = 1000
_LIMIT_PER_TOKEN_MS = 400
_MIN_LAST_TOKEN_MS = 20  # the paper's summed attention of 4, in steps of 5 ms


class LoopNetwork:
    """The graphs of `voice_file`'s autoregressive model, joined by a loop. See `StoredGraph`."""

    def __init__(self, voice_file: VoiceFile, *, is_portable: bool = False) -> None:
        self._source, self._model = voice_file.source, voice_file.model
        self._column_count = len(voice_file.config.mean)
        self.step_ms = voice_file.config.hop_ms * self._model.frames_per_step
        self.buffer_width = self._model.slots * (self._model.embedding + self._column_count)
        names = ["start", "step", "postnet"] if self._model.postnet else ["start", "step"]
        self.graphs = {
            name: StoredGraph(voice_file, name, is_portable=is_portable) for name in names
        }

    def compute_step_limit(self, token_count: Any) -> Any:
        """Return the number of steps after which an utterance of `token_count` is abandoned."""
        return (_BASE_LIMIT_MS + _LIMIT_PER_TOKEN_MS * token_count) // self.step_ms

    def compute_token_end_times(self, positions: Any, token_count: Any) -> Any:
        """Return the time in seconds at which `positions`, one for each step, pass each token."""
        positions = np.maximum.accumulate(np.concatenate([[-0.5], positions]))
        step_times = np.arange(positions.shape[0], like=positions) * self.step_ms / 1000
        return np.interp(np.arange(token_count, like=positions) + 0.5, positions, step_times)

    def trace_generation(
        self, tokens: SymbolicArray, speaker_weights: SymbolicArray, max_steps: SymbolicArray
    ) -> dict[str, SymbolicArray]:
        """Record `trace_steps`, with any post-net's change added to its `frames`."""
        outputs = self.trace_steps(tokens, speaker_weights, max_steps)
        if "postnet" in self.graphs:
            inputs = outputs["buffers"], outputs["attention"], outputs["phones"], speaker_weights
            outputs["frames"] = outputs["frames"] + self.trace_postnet(*inputs)["change"]
        return outputs

    def trace_steps(
        self,
        tokens: SymbolicArray,
        speaker_weights: SymbolicArray,
        max_steps: SymbolicArray,
        initial_buffer: SymbolicArray | None = None,
        forced_positions: SymbolicArray | None = None,
    ) -> dict[str, SymbolicArray]:
        """Record the loop over one utterance. See `FrameGenerator.generate_frames`.

        Returns `frames`, `attention`, `positions`, `buffer`, and `last_token_ms`: the summed
        attention on the last token, which only a model that is not aligned counts. For a
        post-net, it also returns each step's `buffers` and the encoded `phones`.
        """
        speakers, end_position = speaker_weights[None], tokens.shape[0] - 0.5
        encoded = self.graphs["start"].trace_call({"tokens": tokens[None], "speakers": speakers})
        self._require_outputs("start", encoded, ["phones", "buffer", "means"])
        is_aligned, has_postnet = self._model.aligned, "postnet" in self.graphs

        def trace_step(index: SymbolicArray, *states: SymbolicArray) -> Any:
            counters: list[Any]
            buffer, means, previous, *counters = states
            if forced_positions is not None:
                means = forced_positions[index].reshape(1, 1)
            step_inputs = encoded | {"buffer": buffer, "means": means, "previous": previous}
            step = self.graphs["step"].trace_call(step_inputs)
            self._require_outputs("step", step, STEP_OUTPUT_NAMES)
            buffer, means, frames, attention, position = map(step.__getitem__, STEP_OUTPUT_NAMES)
            should_continue = position < end_position
            # An aligned model's Gaussians may be narrow, so its attention cannot signal the end.
            if not is_aligned:
                counters = [counters[0] + attention[0, -1] * self.step_ms]
                should_continue &= ~has_left_tokens(attention, counters[0])
            if forced_positions is not None:
                should_continue = index >= 0
            outputs = [frames, attention, position] + [buffer] * has_postnet
            return should_continue, [buffer, means, frames[:, -1], *counters], outputs

        zero = tokens.convert_operand(0.0)
        (buffer, _, _, *counters), (frames, attention, positions, *buffers) = trace_loop(
            trace_step,
            max_steps,
            [
                encoded["buffer"] if initial_buffer is None else initial_buffer,
                encoded["means"],
                tokens.convert_operand(np.zeros((1, self._column_count))),
                *[zero] * (not is_aligned),
            ],
        )
        step_count = positions.shape[0]
        frames_shape = step_count * self._model.frames_per_step, self._column_count
        frames, attention = frames.reshape(frames_shape), attention.reshape(step_count, -1)
        outputs = {
            "frames": frames,
            "attention": attention,
            "positions": positions.reshape(step_count),
            "buffer": buffer.reshape(1, self.buffer_width),
            "last_token_ms": counters[0] if counters else zero,
        }
        if has_postnet:
            outputs["buffers"] = buffers[0].reshape(step_count, self.buffer_width)
            outputs["phones"] = encoded["phones"]
        return outputs

    def trace_postnet(
        self,
        buffers: SymbolicArray,
        attention: SymbolicArray,
        phones: SymbolicArray,
        speaker_weights: SymbolicArray,
    ) -> dict[str, SymbolicArray]:
        """Record the post-net's `change` to the frames of some steps of `trace_steps`."""
        inputs = {"buffers": buffers[None], "attention": attention[None], "phones": phones}
        outputs = self.graphs["postnet"].trace_call(inputs | {"speakers": speaker_weights[None]})
        self._require_outputs("postnet", outputs, ["change"])
        frame_count = buffers.shape[0] * self._model.frames_per_step
        return {"change": outputs["change"].reshape(frame_count, self._column_count)}

    def _require_outputs(self, graph_name: str, outputs: dict[str, Any], names: list[str]) -> None:
        if not outputs.keys() >= set(names):
            cause = f"graph {graph_name}: it lacks one of the outputs {', '.join(names)}"
            raise make_corrupt_voice_error(self._source, cause)


def has_left_tokens(attention: Any, last_token_ms: Any) -> Any:
    """Return whether one step's `attention` has faded after `last_token_ms` on the last token."""
    return (last_token_ms > _MIN_LAST_TOKEN_MS) & (attention.sum() < 0.5)
