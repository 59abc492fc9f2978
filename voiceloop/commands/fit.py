"""The `fit` command."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from voiceloop.runtime.errors import report_missing_extra
from voiceloop.runtime.files import create_atomically
from voiceloop.runtime.git import exclude_from_git


def run_fit_command(
    paths: list[Path],
    /,
    *,
    name: str,
    output: Annotated[Path, Parameter(alias="-o")],
    voice: Path | None = None,
    speaker: str | None = None,
    language: str | None = None,
    vector_only: bool = False,
) -> None:
    """Add a speaker to a voice, from a few minutes of their recordings.

    Args:
        paths: Recordings of one person, directories or archives of them, and any script.
        name: The name of the new speaker. It may be that of a fitted one, who is then replaced.
        output: The new voice's file, which must not exist yet.
        voice: The voice to start from. The default is the bundled one.
        speaker: Whose recordings to use, in a directory of several people.
        language: A code such as de or en-gb. By default it is detected, with the English accent.
        vector_only: Train only the speaker embedding, as the paper does: quicker, but less similar.
    """
    with report_missing_extra("fit", "fitting"):
        from voiceloop.commands.voice_output import create_voice_file
        from voiceloop.fitting.api import fit_speaker

    with create_voice_file(output) as (voice_path, temporary_path):
        result = fit_speaker(
            paths,
            name=name,
            voice=voice,
            speaker=speaker,
            language=language,
            vector_only=vector_only,
        )
        result.voice.save(temporary_path)
    page_path = _find_unused_page_path(voice_path)
    exclude_from_git(page_path)
    with create_atomically(page_path) as temporary_path:
        temporary_path.write_text(result.verdict.render_page(), encoding="utf-8")
    print(result.verdict.summary)
    print(
        f"Wrote {voice_path}, whose default speaker is {result.verdict.name}. "
        f"Open {page_path} to listen."
    )


def _find_unused_page_path(voice_path: Path) -> Path:
    suffixes = ("" if number == 1 else f"-{number}" for number in count(1))
    paths = (voice_path.with_name(f"{voice_path.stem}{suffix}.html") for suffix in suffixes)
    return next(path for path in paths if not os.path.lexists(path))
