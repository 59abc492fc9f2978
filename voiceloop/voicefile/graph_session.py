"""Running a voice's graphs in ONNX Runtime."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.onnx_sessions import onnxruntime, open_onnx_session
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.errors import make_corrupt_voice_error
from voiceloop.voicefile.graph_weights import load_graph

MAX_TENSOR_BYTES = 2 << 30  # for the tensors of all the voices in a process
# The status codes, source files and C++ functions in ONNX Runtime's messages.
_MESSAGE_INTERNALS = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Non-zero .*Message: |/\S+:\d+ .*?\) "
)


class GraphSession:
    """A session for the graph `name` of `voice_file`. Each failure is a one-line error.

    Args:
        voice_file: The voice that errors name.
        name: The stored graph to run, or with `traced` the name for errors.
        traced: A model that was traced from the voice's graphs, and its external constants.
    """

    def __init__(
        self,
        voice_file: VoiceFile,
        name: str,
        traced: tuple[bytes, dict[str, np.ndarray]] | None = None,
    ) -> None:
        self._source, self._name = voice_file.source, name
        _register_bounded_allocator()
        try:
            self._session = _create_session(*(traced or load_graph(voice_file, name)))
        except Exception as error:  # ONNX Runtime's errors have no narrower base class
            raise self.make_error(error) from error
        self.output_names: list[str] = [output.name for output in self._session.get_outputs()]

    def run(
        self, output_names: Sequence[str] | None, inputs: dict[str, np.ndarray]
    ) -> list[np.ndarray]:
        """Compute `output_names` from `inputs`. None is every output."""
        try:
            return self._session.run(output_names, inputs)
        except Exception as error:
            raise self.make_error(error) from error

    def make_error(self, cause: object) -> VoiceLoopError:
        """Make the error that attributes `cause`, such as an invalid output, to this graph."""
        message = _MESSAGE_INTERNALS.sub("", str(cause)[:2000])
        return make_corrupt_voice_error(self._source, f"graph {self._name}: {message}")


def _create_session(graph: bytes, weights: dict[str, np.ndarray]) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.enable_mem_reuse = False  # for small tensors it costs more than it saves
    options.log_severity_level = 4
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.load_model_format", "ONNX")  # as it was inspected
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
    options.add_external_initializers(list(weights), values)
    return open_onnx_session(
        graph,
        thread_count=1,  # a step is too small to parallelise
        options=options,
        enable_fallback=False,  # it would print the error and try again
        disabled_optimizers=["ConstantFolding"],  # it allocates outside the memory limit
    )


@cache
def _register_bounded_allocator() -> None:
    memory_info = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    arena_config = onnxruntime.OrtArenaCfg({"max_mem": MAX_TENSOR_BYTES})
    onnxruntime.create_and_register_allocator(memory_info, arena_config)
