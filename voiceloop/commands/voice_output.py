"""The output file of the commands that make a voice."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from voiceloop.pipeline.project import find_overlapping_output
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import create_atomically
from voiceloop.runtime.git import exclude_from_git
from voiceloop.voicefile.archive import VOICE_FILE_NAME


@contextmanager
def create_voice_file(output: Path) -> Iterator[tuple[Path, Path]]:
    """Yield the voice's path for `output`, a file or a directory, and a temporary path to write.

    The voice replaces nothing, lies in no pipeline output, and is kept out of git.
    """
    voice_path = output / VOICE_FILE_NAME if output.is_dir() else output
    if pipeline_output := find_overlapping_output(voice_path):
        raise VoiceLoopError(
            f"cannot keep a voice at {voice_path}, as the pipeline's next run replaces "
            f"{pipeline_output}: choose another file, such as `-o fitted.vloop`"
        )
    with create_atomically(voice_path) as temporary_path:
        yield voice_path, temporary_path
        exclude_from_git(voice_path)
