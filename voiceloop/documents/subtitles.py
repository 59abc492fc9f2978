"""Reducing captions and time-stamped transcripts to the words that are spoken."""

import html
import re
from collections import Counter
from itertools import groupby, pairwise
from operator import itemgetter

import pysubs2

from voiceloop.documents.document import TextBlock

_TIME = r"\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,3})?"
_TIME_RANGE = rf"{_TIME}(?:\s*(?:-+>|[-–—,])\s*{_TIME})?"
_NAME = r"[^\W\d_][^\s:!?]*(?: [^\s:!?]+){0,3}"
# As in "[00:01.500 --> 00:03.000] text", "0:01 text" and "Anna Berg (0:01): text".
_TIMESTAMP_PREFIX = re.compile(
    rf"^\s*(?:(?:{_NAME}\s*)?[\[(]{_TIME_RANGE}[\])]:|[\[(]{_TIME_RANGE}[\])]|{_TIME_RANGE}(?!\w))"
)
# As in "Anna Berg  0:01" and "[Anna Berg] 14:02:11", on the line above the text.
_SPEAKER_HEADING = re.compile(rf"^\s*(\[[^\]]*\]|{_NAME})\s+[\[(]?{_TIME_RANGE}[\])]?\s*$")
_BRACKETED_TIMESTAMP = re.compile(rf"[\[(]{_TIME_RANGE}[\])]")
_CUE_TIMING = re.compile(rf"^[ \t]*{_TIME} *--> *{_TIME}", re.MULTILINE)
_CUE_IDENTIFIER = re.compile(rf"(?<=\n\n)(?![^\n]*-->)[^\n]+\n(?= *{_TIME} *-->)")
_WEBVTT_METADATA = re.compile(r"(?<=\n\n)(?:NOTE|STYLE|REGION)\b(?:[^\n]|\n(?!\n))*")
_WORD_TIMESTAMP = re.compile(rf"<{_TIME}>")
_TAG = re.compile(r"<[^<>]*>")
_SOUND_DESCRIPTION = re.compile(r"\[[^\]]*\]|\([^)]*\)|[♪♫]")
_TURN_MARKER = re.compile(r"^\s*(?:[-–—]|>>+)|>>+")
_SPEAKER_LABEL = re.compile(rf"^({_NAME}) ?:(?: |$)")


def read_subtitles(text: str) -> list[TextBlock] | None:
    """Return a block for each spoken cue of `text`, or None if it is not SRT or WebVTT."""
    text = "\n".join(text.splitlines())  # the pattern knows only line feeds
    if not _CUE_TIMING.search(text) or any(map(_has_text_after_timing, text.splitlines())):
        return None
    try:
        lines = _parse_timed_lines(text)
    except ValueError:  # the times have a form that neither format allows
        return None
    return [
        TextBlock("\n".join(line for _, line in cue), time_range=time_range)
        for time_range, cue in groupby(lines, itemgetter(0))
    ]


def parse_subtitles(text: str) -> list[str]:
    """Return the spoken lines of `text`, or raise `ValueError` if it is not subtitles.

    The formats are SRT, WebVTT, ASS and SSA.
    """
    return [line for _, line in _parse_timed_lines(text)]


def _parse_timed_lines(text: str) -> list[tuple[tuple[float, float], str]]:
    """Return each spoken line of `text`, after the start and end of its cue in seconds."""
    text = re.sub(r"\r\n?", "\n", text).replace("\ufeff", "")
    if text.lstrip().startswith("WEBVTT"):
        # pysubs2 would take these for cue text, and the words' times for cue timings.
        for pattern in _WEBVTT_METADATA, _CUE_IDENTIFIER, _WORD_TIMESTAMP:
            text = pattern.sub("", text)
    try:
        events = pysubs2.SSAFile.from_string(text)
    except pysubs2.Pysubs2Error as error:
        raise ValueError(str(error)) from error
    cues = [
        ((event.start / 1000, event.end / 1000), lines)
        for event in events
        if not event.is_comment and (lines := _split_cue(event.plaintext))
    ]
    new_lines = _remove_rolling_lines([lines for _, lines in cues])
    time_ranges = [cue[0] for cue, lines in zip(cues, new_lines, strict=True) for _ in lines]
    spoken_lines = _remove_speaker_labels([line for lines in new_lines for line in lines])
    return list(zip(time_ranges, spoken_lines, strict=True))


def parse_plain_text(text: str) -> list[str]:
    """Return the lines of `text`, without times and names if it is a time-stamped transcript."""
    lines = [line for line in text.replace("\ufeff", "").splitlines() if line.strip()]
    if (cues := read_subtitles(text)) is not None:
        return [line for cue in cues for line in cue.text.split("\n")]
    is_heading = _find_speaker_headings(lines)
    stamped_count = sum(is_heading) + sum(bool(_TIMESTAMP_PREFIX.match(line)) for line in lines)
    # In prose, a line may start with a time that is read aloud.
    if stamped_count < max(2, len(lines) / 5):
        return [_BRACKETED_TIMESTAMP.sub(" ", line) for line in lines]
    bodies = (
        _TIMESTAMP_PREFIX.sub("", line)
        for line, heading in zip(lines, is_heading, strict=True)
        if not heading
    )
    return _remove_speaker_labels([line for body in bodies for line in _split_cue(body)])


def _has_text_after_timing(line: str) -> bool:
    """Return whether `line` is a cue timing followed by words, and not by settings (`line:0`)."""
    match = _CUE_TIMING.match(line)
    return bool(match and any(":" not in word for word in line[match.end() :].split()))


def _find_speaker_headings(lines: list[str]) -> list[bool]:
    """Mark the headings in `lines`. A name must recur, since "We met at 10:30" has their form."""
    names = [match[1] if (match := _SPEAKER_HEADING.match(line)) else "" for line in lines]
    has_recurring_name = any(count > 1 for count in Counter(filter(None, names)).values())
    return [bool(name) and has_recurring_name for name in names]


def _split_cue(text: str) -> list[str]:
    text = _SOUND_DESCRIPTION.sub(" ", html.unescape(_TAG.sub("", text)))
    lines = (" ".join(_TURN_MARKER.sub(" ", line).split()) for line in text.splitlines())
    return [line for line in lines if line]


def _remove_rolling_lines(cues: list[list[str]]) -> list[list[str]]:
    """Return the new lines of each of `cues`, where each repeats the end of the previous one."""
    overlaps = [
        max((size for size in range(1, len(cue) + 1) if cue[:size] == previous[-size:]), default=0)
        for previous, cue in pairwise([[], *cues])
    ]
    if sum(map(bool, overlaps)) < max(2, len(cues) / 3):  # so few repetitions were spoken
        return cues
    return [cue[overlap:] for cue, overlap in zip(cues, overlaps, strict=True)]


def _remove_speaker_labels(lines: list[str]) -> list[str]:
    """Remove prefixes such as "Anna Berg:" from `lines`, but not ones such as "He said:"."""
    labels = [match[1] if (match := _SPEAKER_LABEL.match(line)) else "" for line in lines]
    counts = Counter(filter(None, labels))
    is_labelled_throughout = counts.total() > max(1, len(lines) / 2)
    names = {
        label
        for label, count in counts.items()
        if is_labelled_throughout or label.isupper() or (count > 1 and label.istitle())
    }
    return [
        _SPEAKER_LABEL.sub("", line) if label in names else line
        for line, label in zip(lines, labels, strict=True)
    ]
