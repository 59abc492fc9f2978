"""The `prepare` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from voiceloop.prepare.config import PrepareConfig, WhisperSize
from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra
from voiceloop.runtime.git import exclude_from_git


def run_prepare_command(
    paths: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    language: str | None = None,
    whisper: WhisperSize | None = None,
) -> None:
    """Cut long or untranscribed recordings into clips with transcripts.

    Args:
        paths: Recordings, directories or archives, and any script.
        output: The directory for the clips.
        language: A code, such as en-us or de. By default it is detected.
        whisper: Whisper's size. The default is base for English, and otherwise small.
    """
    with report_missing_extra("fit", "preparing recordings"):
        from voiceloop.corpora.folder.scan import list_all_source_recordings, open_recordings
        from voiceloop.prepare.clip_directory import REJECT_LOG_NAME, STATE_DIRECTORY_NAME
        from voiceloop.prepare.preparation import format_summary, prepare_recordings
        from voiceloop.text.language_codes import resolve_language

    paths, output = [path.expanduser() for path in paths], output.expanduser()
    _check_output_directory(output, paths)
    language = resolve_language(language) if language else None
    config = PrepareConfig(language=language, whisper_size=whisper)
    with open_recordings(paths, split_long_clips=True, require_usable=False) as scan:
        exclude_from_git(output, output / STATE_DIRECTORY_NAME)
        manifest = prepare_recordings(
            list_all_source_recordings(scan), output, config, scan.rejects
        )
    summary, log_path = format_summary(manifest), output / REJECT_LOG_NAME
    if (output / ".git").exists():  # a repository's root cannot be excluded as a whole
        audio_paths = [utterance.audio for utterance in manifest.utterances]
        exclude_from_git(
            log_path, *audio_paths, *(path.with_suffix(".txt") for path in audio_paths)
        )
    if not manifest.utterances:
        details = "".join(f"; {reject.id}, {reject.reason}" for reject in manifest.rejects[:1])
        raise VoiceLoopError(f"{summary}{details}. {log_path} lists the reasons")
    print(
        f"{summary}.\nWrote {output}, where you can correct the .txt files. "
        f"{log_path} lists what was left out."
    )


def _check_output_directory(output_directory: Path, input_paths: Sequence[Path]) -> None:
    if output_directory.exists() and not output_directory.is_dir():
        raise VoiceLoopError(f"{output_directory} is a file: give a directory for the clips")
    for path in input_paths:
        source, target = path.resolve(), output_directory.resolve()
        if source.is_relative_to(target) or target.is_relative_to(source):
            raise VoiceLoopError(
                f"{output_directory} overlaps the input {path}: give the clips their own directory"
            )
