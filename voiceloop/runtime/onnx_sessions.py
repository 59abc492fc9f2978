"""The one module that imports ONNX Runtime, so that its telemetry is always off.

Import this before any library that loads ONNX Runtime itself, such as Piper.
"""

from pathlib import Path
from typing import Any

from voiceloop.runtime.telemetry import disable_telemetry

disable_telemetry()

import onnxruntime  # noqa: E402

__all__ = ["onnxruntime", "open_onnx_session"]


def open_onnx_session(
    model: Path | bytes,
    *,
    thread_count: int = 1,
    options: onnxruntime.SessionOptions | None = None,
    **session_arguments: Any,
) -> onnxruntime.InferenceSession:
    """Open `model`, a file or its contents, on `thread_count` CPU threads.

    `options` and `session_arguments` are passed to `InferenceSession`.
    """
    options = options or onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    source = model if isinstance(model, bytes) else str(model)
    return onnxruntime.InferenceSession(
        source, options, ["CPUExecutionProvider"], **session_arguments
    )
