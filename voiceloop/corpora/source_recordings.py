"""Recordings that must be segmented or transcribed before they can be trained on."""

from dataclasses import dataclass
from pathlib import Path

from voiceloop.audio.decoder import TimeSpan
from voiceloop.data.records import CorpusManifest

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
# In order of preference, for a recording that has several scripts.
SCRIPT_SUFFIXES = (
    *(".txt", ".md", ".markdown", ".epub", ".html", ".htm", ".xhtml"),
    *SUBTITLE_SUFFIXES,
)


@dataclass(frozen=True)
class SourceRecording:
    """An input of `prepare`: the file `audio`, or its part `span`.

    Its words are in the files `scripts`, or else in `text`, or unknown. If `is_clip`, it is short
    and transcribed, and is only copied.
    """

    id: str
    speaker: str
    audio: Path
    span: TimeSpan | None = None
    text: str = ""
    scripts: tuple[Path, ...] = ()
    is_clip: bool = False

    @property
    def has_script(self) -> bool:
        """Whether its words are known."""
        return bool(self.text or self.scripts)

    @property
    def preparation_plan(self) -> str:
        """What `prepare` will do with it, as the end of a sentence."""
        if not self.has_script:
            return "cut into clips, and transcribed by Whisper"
        script_names = ", ".join(script.name for script in self.scripts) or "its transcript"
        return f"cut into clips, and matched with {script_names}"


@dataclass(frozen=True)
class DirectoryScan(CorpusManifest):
    """A manifest that also has `source_recordings` to prepare."""

    source_recordings: list[SourceRecording]


def get_source_recordings(manifest: CorpusManifest) -> list[SourceRecording]:
    """Return the recordings of `manifest` that have yet to be prepared."""
    return manifest.source_recordings if isinstance(manifest, DirectoryScan) else []
