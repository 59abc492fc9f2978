"""The options of preparation."""

from dataclasses import dataclass
from typing import Literal

WhisperSize = Literal["tiny", "base", "small", "medium", "large-v3-turbo"]


@dataclass(frozen=True, kw_only=True)
class PrepareConfig:
    """How recordings are transcribed.

    Attributes:
        language: An espeak code. None detects each recording's language.
        whisper_size: None takes the language's default.
        verify_language: Reject a recording that is not in `language`. This is for a language
            that comes from a voice, and was not chosen for these recordings.
    """

    language: str | None = None
    whisper_size: WhisperSize | None = None
    verify_language: bool = False
