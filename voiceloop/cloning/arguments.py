"""Checking the arguments of the functions that add a speaker to a voice."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unicodedata import normalize

from voiceloop.runtime.arguments import check_argument_type
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile

type StrPath = str | os.PathLike[str]


def validate_speaker_name(name: str, base: VoiceFile) -> str:
    """Return `name` as `base` would store it, or raise if it is empty or a trained speaker's.

    A fitted or cloned speaker's name is free, since the new speaker replaces them.
    """
    check_argument_type("name", name, str, "a str")
    name = normalize("NFC", name)
    if not name.strip():
        raise VoiceLoopError(f"the name {name!r} is empty: give the new speaker a name")
    speakers = base.config.speakers
    if name in speakers and not base.inference.is_added_speaker(speakers.index(name)):
        raise VoiceLoopError(f"the name {name!r} is taken in this voice: choose another")
    return name


def parse_input_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """Return `paths`, which are one path or several, as a list that is not empty."""
    is_sequence = isinstance(paths, Iterable) and not isinstance(paths, str | bytes)
    items: list[Any] = list(paths) if is_sequence else [paths]  # type: ignore[arg-type]
    for item in items:
        check_argument_type("paths", item, str | os.PathLike, "a path or an iterable of paths")
    if not items or "" in items:
        raise VoiceLoopError("paths is empty: give a recording, or a directory of recordings")
    return [Path(item).expanduser() for item in items]


def parse_voice_path(voice: StrPath | None) -> Path:
    """Return the path of `voice`. None is the bundled voice."""
    check_argument_type("voice", voice, str | os.PathLike | None, "the path of a voice, or None")
    return BUNDLED_VOICE_DIRECTORY if voice is None else Path(voice).expanduser()
