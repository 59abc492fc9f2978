"""The `label` command."""

import logging
import pickle
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from voiceloop.data.paths import ALIGNMENTS_DIRECTORY, CTC_MODEL_FILE_NAME
from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra

logger = logging.getLogger(__name__)

_MODEL_LOAD_ERRORS = (
    OSError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    pickle.UnpicklingError,
)


def run_label_command(
    audio_paths: Annotated[list[Path], Parameter(name="AUDIO")],
    /,
    *,
    aligner_path: Annotated[Path, Parameter(name="--aligner")] = (
        ALIGNMENTS_DIRECTORY / CTC_MODEL_FILE_NAME
    ),
) -> None:
    """Print the phones that the CTC aligner recognizes in recordings that have no transcript.

    Args:
        audio_paths: The recordings.
        aligner_path: A trained CTC aligner.
    """
    from voiceloop.audio.decoder import UnusableAudioError
    from voiceloop.audio.recording import read_recording

    with report_missing_extra("pipeline", "labelling"):
        from voiceloop.align.ctc import SAMPLE_RATE, CtcAligner
    try:
        aligner = CtcAligner.from_bytes(aligner_path.read_bytes())
    except _MODEL_LOAD_ERRORS:
        raise VoiceLoopError(
            f"there is no trained aligner at {aligner_path}: make one with "
            "`dvc exp run -S aligner=ctc align`, or name it with --aligner"
        ) from None
    has_failed = False
    for path in audio_paths:
        try:
            samples = read_recording(path, SAMPLE_RATE).samples
            print(path, " ".join(aligner.recognize_phones(samples)), sep="\t")
        except UnusableAudioError as error:
            logger.error("%s is left out: %s", path, error)
            has_failed = True
    if has_failed:
        sys.exit(1)
