"""The directory layouts and transcript formats of other tools.

Each parser takes a file's path and lines, and returns None if the file is not in its format.
"""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from voiceloop.audio.decoder import TimeSpan
from voiceloop.corpora.folder.table_cells import split_line
from voiceloop.corpora.folder.table_columns import classify_heading
from voiceloop.corpora.transcripts import (
    UnusableTextError,
    parse_librispeech_transcripts,
    read_lines,
)

_AUDACITY_LABEL_PATTERN = re.compile(r"(-?\d+[.,]\d+)\t(-?\d+[.,]\d+)(?:\t(.*))?")
_COMMON_VOICE_COLUMNS = ("path", "sentence", "client_id")
_GPT_SOVITS_ROW_PATTERN = re.compile(r"([^|]+)\|([^|]*)\|(?:zh|en|ja|jp|ko|yue)\|(.*)", re.I)
_JSON_FILE_KEYS = ("audio_filepath", "file_name")
_JSON_OBJECT_PATTERN = re.compile(rf'\s*\{{.*"({"|".join(_JSON_FILE_KEYS)})"\s*:')
_KALDI_COMMAND_ERROR = (
    "gives its audio by a command, which is never run; put a file's path in wav.scp"
)
_MIMIC_ROW_PATTERN = re.compile(r"([^|]+)\|(.*)\|\s*(\d{1,6})\s*")
# IPA stress marks occur in no language's spelling.
_STYLETTS2_ROW_PATTERN = re.compile(r"([^|]+)\|(?=[^|]*[\u02c8\u02cc])[^|]*(\|\s*\d+\s*)?")
_OPENSLR_STEM_PATTERN = re.compile(r"(?P<speaker>\d+)[-_](?P<chapter>\d+)(-\d{4}|_\d{6}_\d{6})")
# Piper's recording studio has groups such as 3000000001_3000000300_Chat, of ids in that range.
_PIPER_GROUP_PATTERN = re.compile(r"\d{10}[_-]\d{10}(_.*)?")
_PIPER_ID_PATTERN = re.compile(r"[034]\d0\d{7}")
_PIPER_LANGUAGE_PATTERN = re.compile(r"[a-z]{2,3}-[A-Z]{2}")
_SPLIT_DIRECTORY_NAMES = ("train", "test", "validation", "valid", "val", "dev", "eval")


@dataclass(frozen=True)
class TranscriptRow:
    """A table's or a manifest's entry for one recording, or for one part of it."""

    line_number: int
    recording: str  # the file's name or path, as written
    text: str
    speaker: str = ""
    error: str = ""  # why the row has no text
    id: str = ""  # if it differs from the file's name
    span: TimeSpan | None = None


def parse_known_layout(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Parse `lines`, those of `path`, with the first tool's parser that accepts them."""
    parsers = (
        _parse_kaldi,
        _parse_librispeech,
        _parse_json_lines,
        _parse_common_voice,
        _parse_gpt_sovits,
        _parse_styletts2,  # before Mimic, whose character count could be its speaker column
        _parse_mimic,
    )
    return next((rows for parse in parsers if (rows := parse(path, lines)) is not None), None)


def parse_audacity_labels(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Parse `lines` of `start<tab>end<tab>text` from `path`. They do not name their recording."""
    if path.suffix.lower() != ".txt":  # a .lab file in this format holds phones
        return None
    # A line that starts with a backslash holds the frequency range of the label above it.
    lines = ["" if line.startswith("\\") else line for line in lines]
    return [
        _add_span(
            TranscriptRow(line_number, "", " ".join((match[3] or "").split())),
            match[1].replace(",", "."),
            match[2].replace(",", "."),
        )
        for line_number, match in _match_most_lines(_AUDACITY_LABEL_PATTERN, lines)
    ] or None


def strip_label_suffix(path: Path) -> Path:
    """Return `take.txt` for the `path` of Audacity labels such as `take_labels.txt`."""
    return path.with_stem(re.sub(r"(?<=.)[ ._-]labels?$", "", path.stem, flags=re.IGNORECASE))


def find_openslr_speaker(path: Path) -> str | None:
    """Return the speaker of `path`, if it is in a chapter directory of LibriSpeech or LibriTTS."""
    match = _OPENSLR_STEM_PATTERN.fullmatch(path.name.partition(".")[0])
    return match["speaker"] if match and match["chapter"] == path.parent.name else None


def find_grouping_directories(audio_paths: Iterable[Path]) -> set[Path]:
    """Return the directories above `audio_paths` that group recordings, and name no speaker.

    These are the splits of Hugging Face and Kaldi, and Piper's languages and prompt sets.
    """
    piper_directories, directories = set(), set()
    for path in audio_paths:
        directory = path.parent
        directories.add(directory)
        if _PIPER_GROUP_PATTERN.fullmatch(directory.name) or _PIPER_ID_PATTERN.fullmatch(path.stem):
            piper_directories.add(directory)
            if _PIPER_LANGUAGE_PATTERN.fullmatch(directory.parent.name):
                piper_directories.add(directory.parent)
    directories |= {ancestor for directory in directories for ancestor in directory.parents}
    # Val and Dev are also people's names, so a split needs a train or test beside it.
    split_parents = {path.parent for path in directories if path.name in ("train", "test")}
    return piper_directories | {
        path
        for path in directories
        if path.name in _SPLIT_DIRECTORY_NAMES and path.parent in split_parents
    }


def _parse_kaldi(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Parse Kaldi's `text`, with the `wav.scp` and any `utt2spk` and `segments` beside it."""
    if path.name != "text" or not path.with_name("wav.scp").exists():
        return None
    files, speakers, segments = (
        _read_kaldi_table(path.with_name(name)) for name in ("wav.scp", "utt2spk", "segments")
    )
    # By Kaldi's convention, an utterance whose speaker is unknown is its own speaker.
    speakers = {key: speaker for key, speaker in speakers.items() if speaker != key}
    rows = []
    for line_number, line in _enumerate_nonblank_lines(lines):
        utterance_id, text = _split_kaldi_line(line)
        segment = segments.get(utterance_id, "") if segments else utterance_id
        recording_id, start, end, *_ = *segment.split(), "", "", ""
        file, speaker = files.get(recording_id, ""), speakers.get(utterance_id, "")
        if file.endswith("|") or not file:
            error = _KALDI_COMMAND_ERROR if file else "has no entry in wav.scp or segments"
            rows.append(TranscriptRow(line_number, "", "", speaker, error, utterance_id))
        else:
            row = TranscriptRow(line_number, file, text, speaker, id=utterance_id)
            rows.append(_add_span(row, start, "inf" if end == "-1" else end) if segments else row)
    return rows


def _read_kaldi_table(path: Path) -> dict[str, str]:
    lines = read_lines(path) if path.exists() else []
    return dict(_split_kaldi_line(line) for line in lines if line.strip())


def _split_kaldi_line(line: str) -> tuple[str, str]:
    key, *value = line.split(maxsplit=1)
    return key, "".join(value).strip()


def _parse_librispeech(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Parse a LibriSpeech chapter's `*.trans.txt`, with rows of `id TEXT`."""
    if not path.name.lower().endswith(".trans.txt"):
        return None
    return [TranscriptRow(*transcript) for transcript in parse_librispeech_transcripts(lines)]


def _parse_json_lines(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Parse a NeMo manifest, or the `metadata.jsonl` of a Hugging Face audiofolder."""
    numbered_lines = _enumerate_nonblank_lines(lines)
    if not numbered_lines or not _JSON_OBJECT_PATTERN.match(numbered_lines[0][1]):
        return None
    entries = [
        (line_number, *_parse_json_entry(line, f"{path.name} line {line_number}"))
        for line_number, line in numbered_lines
    ]
    # Without an offset, a duration is only the file's length, rounded.
    segmented_files = {file for _, file, entry in entries if entry.get("offset")}
    rows = []
    for line_number, file, entry in entries:
        text = _get_json_field(entry, "spoken") or _get_json_field(entry, "text")
        row = TranscriptRow(line_number, file, text, _get_json_field(entry, "speaker"))
        if file in segmented_files or entry.get("offset") is not None:
            start, duration = entry.get("offset") or 0, entry.get("duration") or math.inf
            row = _add_span(row, start, duration, is_duration=True)
        rows.append(row)
    return rows


def _parse_json_entry(line: str, origin: str) -> tuple[str, dict[str, object]]:
    try:
        entry = json.loads(line)
        return next(str(entry[key]) for key in _JSON_FILE_KEYS if key in entry), entry
    except ValueError, TypeError, RecursionError, StopIteration:
        raise UnusableTextError(
            f"{origin} is not a JSON object with {' or '.join(_JSON_FILE_KEYS)}; correct or "
            "remove it"
        ) from None


def _get_json_field(entry: dict[str, object], role: str) -> str:
    for key, value in entry.items():
        if classify_heading(key) == role and isinstance(value, str | int):
            return " ".join(str(value).split())
    return ""


def _parse_common_voice(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Parse a table of Mozilla's Common Voice, which has one per split and per review outcome."""
    header = lines[0].split("\t")
    if header == ["clip", "duration[ms]"] or path.name == "clip_durations.tsv":
        return []
    if not set(_COMMON_VOICE_COLUMNS) <= set(header):
        return None
    error = ""
    if path.name == "invalidated.tsv":
        error = "was voted down by Common Voice's listeners"
    elif path.name == "other.tsv" and path.with_name("validated.tsv").exists():
        error = "has not been validated by Common Voice's listeners"
    rows = []
    for line_number, line in _enumerate_nonblank_lines(lines)[1:]:
        cells = dict(zip(header, split_line(line, "\t"), strict=False))
        file, text, speaker = (cells.get(column, "").strip() for column in _COMMON_VOICE_COLUMNS)
        rows.append(TranscriptRow(line_number, file, "" if error else text, speaker, error))
    return rows


def _parse_gpt_sovits(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Parse GPT-SoVITS's rows of `path|speaker|LANGUAGE|text`."""
    return [
        TranscriptRow(line_number, match[1], match[3].strip(), match[2].strip())
        for line_number, match in _match_most_lines(_GPT_SOVITS_ROW_PATTERN, lines)
    ] or None


def _parse_styletts2(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Reject StyleTTS2's rows of `file|IPA|speaker`. As text, the phones would be spelled out."""
    error = "holds IPA phones; add the words, in a table or in .txt files"
    return [
        TranscriptRow(line_number, match[1], "", error=error)
        for line_number, match in _match_most_lines(_STYLETTS2_ROW_PATTERN, lines)
    ] or None


def _parse_mimic(path: Path, lines: list[str]) -> list[TranscriptRow] | None:
    """Parse Mimic Recording Studio's rows of `hash.wav|text|character_count`."""
    matches = _match_most_lines(_MIMIC_ROW_PATTERN, lines)
    # If the last column is not the character count, it is a speaker.
    has_counts = 2 * sum(len(match[2]) == int(match[3]) for _, match in matches) > len(matches)
    if not (has_counts or path.name.endswith("-metadata.txt")):
        return None
    return [
        TranscriptRow(line_number, match[1], match[2].strip()) for line_number, match in matches
    ] or None


def _enumerate_nonblank_lines(lines: list[str]) -> list[tuple[int, str]]:
    return [(line_number, line) for line_number, line in enumerate(lines, 1) if line.strip()]


def _match_most_lines(
    pattern: re.Pattern[str], lines: list[str]
) -> list[tuple[int, re.Match[str]]]:
    """Return the numbered matches of `pattern`, or none unless most non-blank `lines` match."""
    numbered_lines = _enumerate_nonblank_lines(lines)
    matches = [
        (line_number, match)
        for line_number, line in numbered_lines
        if (match := pattern.fullmatch(line))
    ]
    return matches if 2 * len(matches) > len(numbered_lines) else []


def _add_span(
    row: TranscriptRow, start: object, end: object, is_duration: bool = False
) -> TranscriptRow:
    """Return `row` with a span, from unparsed seconds. If `is_duration`, `end` is a length."""
    try:
        start_seconds, end_seconds = float(str(start)), float(str(end))
    except ValueError:
        start_seconds = end_seconds = math.nan
    end_seconds += start_seconds if is_duration else 0
    if 0 <= start_seconds < end_seconds and start_seconds < 1e9:
        return replace(row, span=(start_seconds, end_seconds))
    error = f"has the times {start!r} and {end!r}, which are not a valid interval"
    return replace(row, text="", error=error, id=row.id or f"line {row.line_number}")
