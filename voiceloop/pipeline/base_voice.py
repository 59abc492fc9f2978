"""The voice that the param `base` names, from which fitting starts."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from voiceloop.features.compatibility import validate_voice_features
from voiceloop.pipeline.project import get_project_root
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VOICE_FILE_NAME, VoiceFile

if TYPE_CHECKING:
    from voiceloop.pipeline.config import PipelineConfig

SHAPES_RESULTS = False  # the first stage hashes the voice itself

BUNDLED_BASE = "bundled"


def get_base_path(base: str) -> Path:
    """Return the file of `base`: `bundled`, or a voice's file or directory."""
    is_bundled = base == BUNDLED_BASE
    path = BUNDLED_VOICE_DIRECTORY if is_bundled else get_project_root() / Path(base).expanduser()
    return path / VOICE_FILE_NAME if path.is_dir() else path


def read_base_voice(base: str) -> VoiceFile:
    """Read the voice `base`, and refuse one that cannot be fitted."""
    path = get_base_path(base)
    voice = _read_voice_once(path, path.stat().st_ctime_ns if path.exists() else None)
    if voice.config.frontend != "espeak":
        raise VoiceLoopError(
            "a voice from the original release's files cannot be fitted, as its phones are "
            "Festival's: start from one that was trained on recordings"
        )
    return voice


def load_base_voice(config: PipelineConfig) -> VoiceFile | None:
    """Return the base voice of `config`, or None if it trains a new model."""
    return None if config.base is None else read_base_voice(config.base)


@lru_cache(1)
def _read_voice_once(path: Path, _change_time_ns: int | None) -> VoiceFile:
    voice = VoiceFile.read(path)
    validate_voice_features(voice)
    return voice
