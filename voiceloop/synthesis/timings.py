"""Writing word times incrementally, as JSON or as SRT or WebVTT subtitles."""

import html
import itertools
import json
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voiceloop.runtime.errors import make_unknown_name_error
from voiceloop.runtime.files import report_full_disk, write_atomically
from voiceloop.synthesis.speech import Speech, TimedWord

_FILE_HEADERS = {".json": "[", ".srt": "", ".vtt": "WEBVTT\n\n"}
_MAX_LINE_LENGTH = 42  # a subtitle has about two lines


@contextmanager
def open_timings_writer(path: Path) -> Iterator[Callable[[Speech, float], None]]:
    """Yield a function that writes a piece's words to `path`, given the piece's start time."""
    suffix = path.suffix.lower()
    if suffix not in _FILE_HEADERS:
        raise make_unknown_name_error("timings extension", path.suffix, _FILE_HEADERS)
    item_numbers = itertools.count(1)

    @report_full_disk(path)
    def write_piece(piece: Speech, start: float) -> None:
        words = [word.shift_by(start) for word in piece.words]
        if suffix == ".json":
            records = [
                _make_record("", mark.time + start, mark.time + start) | {"mark": mark.name}
                for mark in piece.marks
            ]
            records += [_make_record(word.text, word.start, word.end) for word in words]
            for record in sorted(records, key=lambda record: record["start"]):
                file.write(
                    f"{',' * (next(item_numbers) > 1)}\n {json.dumps(record, ensure_ascii=False)}"
                )
        else:
            for cue in _split_cues(words):
                file.write(_format_cue(next(item_numbers), cue, suffix))

    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.write(_FILE_HEADERS[suffix])
        yield write_piece
        file.write("\n]\n" if suffix == ".json" else "")


def _make_record(text: str, start: float, end: float) -> dict[str, Any]:
    return {"text": text, "start": round(start, 3), "end": round(end, 3)}


def _split_cues(words: Sequence[TimedWord]) -> Iterator[list[TimedWord]]:
    """Split `words` into cues of about equal length, never within one written token."""
    total_length = sum(len(word.written) + 1 for word in words if word.written)
    target_length = total_length / max(-(-total_length // (2 * _MAX_LINE_LENGTH - 12)), 1)
    cue: list[TimedWord] = []
    cue_length = 0
    for word in words:
        if word.written:
            if cue_length >= target_length:
                yield cue
                cue, cue_length = [], 0
            cue_length += len(word.written) + 1
        cue.append(word)
    if cue_length:
        yield cue


def _format_cue(cue_number: int, cue: list[TimedWord], suffix: str) -> str:
    text = " ".join(" ".join(word.written for word in cue).split())
    text = textwrap.fill(text, _MAX_LINE_LENGTH, break_long_words=False)
    if suffix == ".vtt":
        text, separator = html.escape(text, quote=False), "."
    else:  # SRT has no escapes, so an invisible word joiner keeps players from parsing markup
        text, separator = re.sub(r"(?<=[<{\\])|(?<=--)(?=>)", "\u2060", text), ","
    start, end = (_format_timestamp(time, separator) for time in (cue[0].start, cue[-1].end))
    return f"{cue_number}\n{start} --> {end}\n{text}\n\n"


def _format_timestamp(seconds: float, decimal_separator: str) -> str:
    ms = round(seconds * 1000)
    whole_seconds = f"{ms // 3600000:02}:{ms // 60000 % 60:02}:{ms // 1000 % 60:02}"
    return f"{whole_seconds}{decimal_separator}{ms % 1000:03}"
