"""Text to speech with voices trained in minutes: `Voice.load().speak("Hello.")`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "AttentionMap",
    "Document",
    "LanguageWarning",
    "LeftOutWarning",
    "NothingToSpeakError",
    "ProgressEvent",
    "Speech",
    "TextBlock",
    "TimedMark",
    "TimedWord",
    "Voice",
    "VoiceLoopError",
    "__version__",
    "clone_voice",
    "fit_voice",
    "read_document",
]
_EXPORT_MODULES = {
    "AttentionMap": "synthesis.speech",
    "Document": "documents.document",
    "LanguageWarning": "synthesis.language_selection",
    "LeftOutWarning": "synthesis.planning",
    "NothingToSpeakError": "synthesis.planning",
    "ProgressEvent": "runtime.progress",
    "Speech": "synthesis.speech",
    "TextBlock": "documents.document",
    "TimedMark": "synthesis.speech",
    "TimedWord": "synthesis.speech",
    "Voice": "synthesis.voice",
    "VoiceLoopError": "runtime.errors",
    "clone_voice": "cloning.api",
    "fit_voice": "fitting.api",
    "read_document": "documents.reader",
}

if TYPE_CHECKING:
    from voiceloop.cloning.api import clone_voice
    from voiceloop.documents.document import Document, TextBlock
    from voiceloop.documents.reader import read_document
    from voiceloop.fitting.api import fit_voice
    from voiceloop.runtime.errors import VoiceLoopError
    from voiceloop.runtime.progress import ProgressEvent
    from voiceloop.synthesis.language_selection import LanguageWarning
    from voiceloop.synthesis.planning import LeftOutWarning, NothingToSpeakError
    from voiceloop.synthesis.speech import AttentionMap, Speech, TimedMark, TimedWord
    from voiceloop.synthesis.voice import Voice

    __version__: str
else:  # a type checker that saw `__getattr__` would accept any misspelt name

    def __getattr__(name: str) -> object:
        """Import `name` on first use, so that the training stages do not depend on synthesis."""
        if name == "__version__":
            return import_module("importlib.metadata").version("voiceloop")
        if name not in _EXPORT_MODULES:
            raise AttributeError(f"module 'voiceloop' has no attribute {name!r}")
        return getattr(import_module(f"voiceloop.{_EXPORT_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
