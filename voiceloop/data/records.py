"""The records that every corpus reader returns."""

from dataclasses import dataclass, field
from pathlib import Path

# Such a speaker trains the networks, but is neither evaluated nor packaged in the voice.
TRAINING_ONLY_PREFIX = "training-only-"


@dataclass(frozen=True)
class Utterance:
    """A recording with its transcript. `id` is unique within a speaker; `text` is as written."""

    id: str
    speaker: str
    text: str
    audio: Path
    span: tuple[float, float] | None = None  # start and end in seconds, if only part of `audio`

    @property
    def key(self) -> str:
        """Its index in every table and array store."""
        return f"{self.speaker}/{self.id}"


@dataclass(frozen=True)
class RejectedRecording:
    """A recording that is left out. `reason` is a kind, then optionally a colon and details."""

    id: str
    speaker: str
    reason: str


@dataclass(frozen=True)
class CorpusManifest:
    """The usable `utterances` of a corpus, and its `rejects`.

    Attributes:
        speaker_languages: The espeak code of each speaker who does not follow the param `language`.
        notice: The credits that must accompany a voice that was trained on the corpus.
    """

    utterances: list[Utterance]
    rejects: list[RejectedRecording]
    speaker_languages: dict[str, str] = field(default_factory=dict, kw_only=True)
    notice: str = field(default="", kw_only=True)
