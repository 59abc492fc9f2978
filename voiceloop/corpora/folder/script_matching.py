"""Finding the scripts against which a long or untranscribed recording is matched."""

import re
from collections import defaultdict
from pathlib import Path

from voiceloop.audio.decoder import TRACK_SUFFIX
from voiceloop.corpora.folder.reader import DirectoryReader
from voiceloop.corpora.folder.recording_index import DirectoryKey
from voiceloop.corpora.folder.transcript_candidates import DOCUMENTATION_STEM_PATTERN
from voiceloop.corpora.source_recordings import SCRIPT_SUFFIXES
from voiceloop.corpora.transcripts import has_words, normalize_nfc
from voiceloop.text.decoding import decode_text

_MAX_SENTENCE_BYTES = 100
_MAX_SHARED_SCRIPTS = 10  # any more in one directory are transcripts whose audio is missing


def get_recording_stem(audio_path: Path) -> str:
    """Return the stem of `audio_path` without any track selector: `talk` for `talk.track2.mkv`."""
    return TRACK_SUFFIX.sub("", audio_path.stem) or audio_path.stem


def find_sidecar_scripts(audio_paths: list[Path], files: list[Path]) -> dict[Path, list[Path]]:
    """Map each of `audio_paths` to the scripts in `files` that are named after it, the best first.

    For `memo.m4a`, these are such files as `memo.txt`, `memo.srt` and `memo.en.srt`.
    """
    scripts_by_stem = defaultdict(list)
    scripts = [path for path in files if path.suffix.lower() in SCRIPT_SUFFIXES]
    for script in sorted(scripts, key=lambda path: SCRIPT_SUFFIXES.index(path.suffix.lower())):
        untagged_stem, _, tag = script.stem.rpartition(".")
        is_language_tag = tag.replace("-", "").isalpha()
        for stem in {script.stem, untagged_stem if is_language_tag else script.stem}:
            scripts_by_stem[script.parent, normalize_nfc(stem).casefold()].append(script)
    return {
        path: [
            script
            for stem in dict.fromkeys([path.stem, get_recording_stem(path)])
            for script in scripts_by_stem[path.parent, normalize_nfc(stem).casefold()]
        ]
        for path in audio_paths
    }


def find_shared_scripts(
    reader: DirectoryReader, unclaimed_files: list[Path], transcribed_paths: list[Path]
) -> dict[DirectoryKey, list[Path]]:
    """Return by scope the scripts that cover any recording in or under their directory.

    Args:
        reader: The directory's reader.
        unclaimed_files: Its files, without those that are a recording's sidecar script.
        transcribed_paths: Its recordings that have a text. A `.txt` file that is numbered like
            them, or has one sentence, is a transcript whose audio is missing, and no script.
    """
    clip_name_formats = {_mask_digits(path) for path in transcribed_paths}

    def is_shared_script(path: Path) -> bool:
        if path.suffix.lower() != ".txt":
            is_documentation = DOCUMENTATION_STEM_PATTERN.match(path.stem)
            return path.suffix.lower() in SCRIPT_SUFFIXES and not is_documentation
        return path in reader.collector.prose_paths and not (
            _mask_digits(path) in clip_name_formats
            or (transcribed_paths and path.stat().st_size <= _MAX_SENTENCE_BYTES)
        )

    scripts_by_scope = defaultdict(list)
    for path in filter(is_shared_script, unclaimed_files):
        scripts_by_scope[reader.index.find_scope(path)].append(path)
    return {
        scope: scripts
        for scope, scripts in scripts_by_scope.items()
        if len(scripts) <= _MAX_SHARED_SCRIPTS
    }


def is_usable_script(path: Path) -> bool:
    """Return whether `path` is a regular file, and more than a placeholder without words."""
    return path.is_file() and (
        path.stat().st_size > _MAX_SENTENCE_BYTES or has_words(decode_text(path.read_bytes()))
    )


def _mask_digits(path: Path) -> str:
    return re.sub(r"\d+", "0", path.stem)
