"""The `clone` command."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def run_clone_command(
    paths: list[Path],
    /,
    *,
    name: str,
    output: Annotated[Path, Parameter(alias="-o")],
    voice: Path | None = None,
    language: str | None = None,
) -> None:
    """Add a speaker to a voice, from 5 seconds or more of their speech, with no transcript.

    Clone only your own voice, or that of someone who has given their consent.

    Args:
        paths: A recording of the person, or several, or a directory or an archive of them.
        name: The name of the new speaker.
        output: The new voice's file, which must not exist yet.
        voice: The voice to start from. The default is the bundled one.
        language: The espeak code of the speaker's language. The default is the voice's.
    """
    from voiceloop.cloning.api import clone_voice
    from voiceloop.commands.voice_output import create_voice_file

    with create_voice_file(output) as (voice_path, temporary_path):
        clone = clone_voice(paths, name=name, voice=voice, language=language)
        clone.save(temporary_path)
    print(f"Wrote {voice_path}, whose default speaker is {clone.default_speaker}.")
