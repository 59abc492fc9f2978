"""`voiceloop check`: report what `fit` and the pipeline will make of recordings."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

if TYPE_CHECKING:
    from voiceloop.corpora.folder.inspection import InspectionReport, MeasuredRecording

_PREPARATION_ADVICE = (
    "`voiceloop fit` and the pipeline prepare recordings by themselves, which removes pauses and "
    "doubtful speech. To correct the transcripts first, run `voiceloop prepare`, and check the "
    "directory that it writes."
)


def run_check_command(
    paths: list[Path], /, *, as_json: Annotated[bool, Parameter(name="--json")] = False
) -> None:
    """Say what `fit` and the pipeline will make of recordings, without running them.

    Args:
        paths: Directories, zip or tar archives, recordings, and any script.
        as_json: List every file, as JSON.
    """
    from voiceloop.corpora.folder.inspection import inspect_paths
    from voiceloop.corpora.folder.scan import make_nothing_usable_error

    report = inspect_paths(paths)
    print(_format_json(report) if as_json else _format_summary(report))
    if not (report.clips or report.source_recordings):
        raise make_nothing_usable_error(paths, report.rejects)


def _format_json(report: InspectionReport) -> str:
    def describe_recording(measured: MeasuredRecording[Any], **fields: str) -> dict[str, object]:
        identity = {"id": measured.recording.id, "speaker": measured.recording.speaker}
        return {**identity, **fields, "seconds": round(measured.seconds, 3)}

    result = {
        "accepted": [describe_recording(clip, text=clip.recording.text) for clip in report.clips],
        "rejected": list(map(asdict, report.rejects)),
        "to_prepare": [
            describe_recording(source, plan=source.recording.preparation_plan)
            for source in report.source_recordings
        ],
        "advice": _list_advice(report),
    }
    return json.dumps(result, indent=2)


def _format_summary(report: InspectionReport) -> str:
    lines = [f"Left out {reject.speaker}/{reject.id}: {reject.reason}" for reject in report.rejects]
    for source in report.source_recordings:
        recording, seconds = source.recording, source.seconds
        duration = f"{seconds:.0f} s" if seconds < 60 else f"{seconds / 60:.1f} minutes"
        lines.append(
            f"{recording.speaker}/{recording.id} ({duration}) will be {recording.preparation_plan}."
        )
    for speaker, recordings in _group_by_speaker(report).items():
        details = [
            f"{len(recordings)} recording{'s' * (len(recordings) > 1)}",
            f"{sum(recording.seconds for recording in recordings) / 60:.1f} minutes",
        ]
        if sample_rates := sorted({r.sample_rate for r in recordings if r.sample_rate}):
            details.append(", ".join(f"{rate / 1000:g}" for rate in sample_rates) + " kHz")
        lines.append(f"Speaker {speaker}: {', '.join(details)}")
    source_count = len(report.source_recordings)
    to_prepare = f"{source_count} to prepare, " if source_count else ""
    lines.append(f"{len(report.clips)} usable, {to_prepare}{len(report.rejects)} left out.")
    return "\n".join(lines + _list_advice(report))


def _list_advice(report: InspectionReport) -> list[str]:
    from voiceloop.corpora.quality_checks import (
        describe_quality_problems,
        recommend_training_method,
    )

    advice = []
    for speaker, recordings in _group_by_speaker(report).items():
        qualities = {r.recording.id: r.quality for r in recordings if r.quality}
        problems = describe_quality_problems(qualities) if qualities else []
        advice += [f"{speaker}: {problem}" for problem in problems]
    if report.source_recordings:
        advice.append(_PREPARATION_ADVICE)
    if report.clips or report.source_recordings:
        minutes = round(report.usable_seconds / 60, 1)
        advice.append(
            recommend_training_method(minutes, is_upper_bound=bool(report.source_recordings))
        )
    return advice


def _group_by_speaker(report: InspectionReport) -> dict[str, list[MeasuredRecording[Any]]]:
    recordings: Sequence[MeasuredRecording[Any]] = [*report.clips, *report.source_recordings]
    recordings_by_speaker = defaultdict(list)
    for measured in recordings:
        recordings_by_speaker[measured.recording.speaker].append(measured)
    return recordings_by_speaker
