"""Errors that carry the rejected recordings, so that each front end can add its own advice."""

from collections import Counter
from collections.abc import Sequence

from voiceloop.data.records import RejectedRecording
from voiceloop.runtime.errors import VoiceLoopError

SHAPES_RESULTS = False

_MAX_LISTED_REJECTS = 3


class RejectedRecordingsError(VoiceLoopError):
    """Too few recordings are usable. The message names no param and no command.

    Args:
        summary: The start of the message, such as `no recording is usable`.
        rejects: Each recording that was left out, with its reason.
    """

    def __init__(self, summary: str, rejects: Sequence[RejectedRecording]) -> None:
        super().__init__(summary, rejects)  # unpickling passes these to the constructor
        self.summary = summary
        self.rejects = list(rejects)

    def __str__(self) -> str:
        if not self.rejects:
            return self.summary
        reason_counts = Counter(reject.reason for reject in self.rejects)
        rejects = sorted(self.rejects, key=lambda reject: -reason_counts[reject.reason])
        details = [f"{reject.id} ({reject.reason})" for reject in rejects[:_MAX_LISTED_REJECTS]]
        if unlisted_count := len(rejects) - len(details):
            details.append(f"and {unlisted_count} more")
        return f"{self.summary}; correct or replace {', '.join(details)}"


class TooManyRejectsError(RejectedRecordingsError):
    """Some recordings are usable, but the rejected fraction exceeds `max_rejected`."""
