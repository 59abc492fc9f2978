"""What the page shows of a directory: its takes and files, and how much of them a fit will use."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from voiceloop.audio.errors import UnusableAudioError
from voiceloop.corpora.folder.inspection import InspectionReport, MeasuredRecording, inspect_paths
from voiceloop.corpora.text_splits import SPLIT_NAMES
from voiceloop.corpora.transcripts import normalize_nfc
from voiceloop.data.records import RejectedRecording
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.server.limits import RequestError
from voiceloop.studio.recording_directory import RecordingDirectory, format_path, is_text_file
from voiceloop.studio.take_review import TakeReview, review_take

_MAX_LISTED_REJECTS = 10
_ADD_RECORDINGS_ADVICE = "In step 1, read some sentences or add files."
# Advice to use a command, a flag, a param or an environment variable.
_TERMINAL_ADVICE = re.compile(
    r"[:;] [^:;]*(`|\s--\w|\w=\w|params\.yaml|recipe|\b[A-Z]+_[A-Z]+\b).*$"
)


def describe_directory(directory: RecordingDirectory) -> dict[str, Any]:
    """Describe the prompts and files of `directory`, and whatever prevents a fit."""
    report, fit_problem = _inspect_directory(directory)
    seconds_by_path: defaultdict[Path, float] = defaultdict(float)
    for measured in _list_usable_recordings(report):
        seconds_by_path[measured.recording.audio] += measured.seconds
    files = directory.list_files()
    problems = {
        _find_label(reject.id, files): remove_terminal_advice(reject.reason)
        for reject in report.rejects
    }
    return {
        "directory": format_path(directory.path),
        "sentences": [_describe_prompt(directory, *item) for item in directory.prompts.items()],
        "files": [
            {"name": label, "seconds": seconds_by_path.get(path), "problem": problems.get(label)}
            for label, path in files.items()
        ],
        "usable_seconds": report.usable_seconds,
        "fit_problem": fit_problem,
    }


def check_fit_inputs(directory: RecordingDirectory, name: str) -> None:
    """Raise `RequestError` if fitting the speaker `name` to `directory` is certain to fail."""
    if fit_problem := _inspect_directory(directory, name)[1]:
        raise RequestError(fit_problem)


def describe_rejects(
    directory: RecordingDirectory, rejects: Sequence[RejectedRecording]
) -> list[str]:
    """Return a line for each of `rejects`, naming its take or file in `directory`."""
    files, lines = directory.list_files(), []
    for reject in rejects[:_MAX_LISTED_REJECTS]:
        if reject.id in directory.prompts:
            subject = f"The take of “{directory.prompts[reject.id]}”"
        elif label := _find_label(reject.id, files):
            subject = f"“{label}”"
        elif label := _find_label(re.sub(r"[-_/]\d+$", "", reject.id), files):
            subject = f"A part of “{label}”"
        else:
            subject = f"“{reject.id}”"
        lines.append(f"• {subject}: {remove_terminal_advice(reject.reason)}")
    if unlisted_count := len(rejects) - len(lines):
        lines.append(f"• and {unlisted_count} more")
    return lines


def remove_terminal_advice(message: str) -> str:
    """Remove the fix from the end of `message` if it needs a terminal."""
    return _TERMINAL_ADVICE.sub("", message).rstrip(".")


def _inspect_directory(
    directory: RecordingDirectory, name: str = ""
) -> tuple[InspectionReport, str | None]:
    """Return what a fit would use, and the reason why it would fail, if there is one."""
    try:
        report = inspect_paths([directory.path])
    except VoiceLoopError as error:
        report = InspectionReport([], [], [])
        if not all(map(is_text_file, directory.list_files().values())):
            return report, f"{remove_terminal_advice(str(error))}. Check the files in step 1."
    recordings = [measured.recording for measured in _list_usable_recordings(report)]
    speakers = sorted({recording.speaker for recording in recordings})
    if not recordings:
        lines = [
            "There are no usable recordings yet.",
            *describe_rejects(directory, report.rejects),
        ]
        return report, "\n".join([*lines, _ADD_RECORDINGS_ADVICE])
    if len(speakers) > 1 and name not in speakers:
        return report, (
            f"The folder has recordings of several people ({', '.join(speakers)}). In step 1, "
            "remove the files of all but one, or give the voice one of those names."
        )
    if not report.source_recordings and len(report.clips) < len(SPLIT_NAMES):
        message = f"A voice needs at least {len(SPLIT_NAMES)} sentences."
        return report, f"{message} {_ADD_RECORDINGS_ADVICE}"
    return report, None


def _list_usable_recordings(report: InspectionReport) -> list[MeasuredRecording[Any]]:
    return [*report.clips, *report.source_recordings]


def _find_label(recording_id: str, files: dict[str, Path]) -> str | None:
    """Return the label in `files` of the recording, or else the text, with `recording_id`."""
    labels = [
        label
        for label in files
        if f"/{normalize_nfc(Path(label).with_suffix('').as_posix())}".endswith(f"/{recording_id}")
    ]
    return min(labels, key=lambda label: is_text_file(files[label]), default=None)


def _describe_prompt(directory: RecordingDirectory, name: str, text: str) -> dict[str, Any]:
    path, take = directory.get_take_path(name), None
    if path.is_file():
        status = path.stat()
        take = asdict(_review_file(path, text, status.st_ino, status.st_mtime_ns, status.st_size))
    has_earlier_take = bool(directory.list_versions(path))
    return {"name": name, "text": text, "take": take, "has_earlier_take": has_earlier_take}


@cache
def _review_file(path: Path, text: str, *_file_version: int) -> TakeReview:
    try:
        return review_take(path, text)
    except UnusableAudioError as error:
        return TakeReview(0, [f"Unusable: {error}."])
