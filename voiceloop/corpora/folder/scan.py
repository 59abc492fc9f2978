"""Sorting a user's inputs into ready clips and recordings to prepare, without transcribing."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from voiceloop.audio.decoder import TimeSpan, UnusableAudioError, has_audio_track, open_audio
from voiceloop.audio.recording import MAX_CLIP_SECONDS, read_recording
from voiceloop.corpora.archives import ArchiveExtractor, is_archive, open_private_extractor
from voiceloop.corpora.errors import RejectedRecordingsError
from voiceloop.corpora.file_discovery import has_audio_suffix, list_visible_entries, walk_files
from voiceloop.corpora.folder.reader import (
    DirectoryReader,
    UntranscribedRecording,
    list_files_and_recordings,
)
from voiceloop.corpora.folder.script_matching import (
    find_shared_scripts,
    find_sidecar_scripts,
    get_recording_stem,
    is_usable_script,
)
from voiceloop.corpora.folder.transcript_candidates import TEXT_SUFFIXES
from voiceloop.corpora.listing import build_manifest, select_speakers
from voiceloop.corpora.source_recordings import (
    SCRIPT_SUFFIXES,
    DirectoryScan,
    SourceRecording,
    get_source_recordings,
)
from voiceloop.corpora.speaker_names import choose_speaker_spellings
from voiceloop.corpora.transcripts import normalize_nfc
from voiceloop.data.records import CorpusManifest, RejectedRecording, Utterance
from voiceloop.runtime.errors import VoiceLoopError

MAX_RECORDING_HOURS = 10
_MAX_SENTENCE_SECONDS = 15
# A shorter text is not that of a long recording, so most files need not be opened.
_MIN_LONG_TEXT_LENGTH = 100

type _ScanEntry = Utterance | RejectedRecording | SourceRecording


@contextmanager
def open_recordings(
    paths: Sequence[Path],
    speakers: Sequence[str] = (),
    split_long_clips: bool = False,
    require_usable: bool = True,
) -> Iterator[CorpusManifest]:
    """Yield the manifest of a user's own recordings. Their audio must be read inside the block.

    Args:
        paths: Directories, archives, recordings, and scripts for the recordings that have none.
            An archive is extracted into a private directory, which is removed when the block ends.
        speakers: The speakers to keep. None, or `all`, keeps everyone.
        split_long_clips: Also prepare a transcribed clip of several sentences, although it could
            be used whole. This always applies to a recording that `paths` names itself.
        require_usable: Raise `RejectedRecordingsError` if every recording is rejected.
    """
    with open_private_extractor(paths) as extract_archive:
        yield list_recordings(
            paths,
            extract_archive,
            speakers=speakers,
            split_long_clips=split_long_clips,
            require_usable=require_usable,
        )


def list_recordings(
    paths: Sequence[Path],
    extract_archive: ArchiveExtractor,
    *,
    speakers: Sequence[str] = (),
    split_long_clips: bool = False,
    require_usable: bool = True,
) -> CorpusManifest:
    """Build the manifest that `open_recordings` yields, extracting with `extract_archive`."""
    input_paths = [_extract_if_archive(path.expanduser(), extract_archive) for path in paths]
    manifest = select_speakers(scan_paths(input_paths, split_long_clips), speakers)
    if require_usable and not (manifest.utterances or get_source_recordings(manifest)):
        raise make_nothing_usable_error(paths, manifest.rejects)
    return manifest


def make_nothing_usable_error(
    paths: Sequence[Path], rejects: Sequence[RejectedRecording]
) -> RejectedRecordingsError:
    """Make the error for inputs `paths` whose recordings are all among `rejects`."""
    return RejectedRecordingsError(f"nothing in {', '.join(map(str, paths))} is usable", rejects)


def scan_paths(paths: Sequence[Path], split_long_clips: bool = False) -> CorpusManifest:
    """Build the manifest of `paths`, which include no archive. See `open_recordings`."""
    if not paths:
        raise VoiceLoopError("no paths were given: give recordings, or a directory of them")
    audio_paths, given_scripts = [], []
    for path in paths:
        if is_recording(path):
            audio_paths.append(path.parent.resolve() / path.name)  # a link's script is beside it
        elif path.is_file() and path.suffix.lower() in SCRIPT_SUFFIXES:
            given_scripts.append(path.parent.resolve() / path.name)
        elif path.is_file():
            raise VoiceLoopError(
                f"{path} is neither a recording nor a script: give audio or video, a zip or tar "
                "archive, and text as plain text, Markdown, HTML, EPUB or subtitles"
            )
        elif not path.is_dir():
            raise VoiceLoopError(f"{path} is not a directory or a file: check the path")
    entries: list[_ScanEntry] = []
    for directory in dict.fromkeys(path for path in paths if path.is_dir()):
        entries += _scan_directory(directory, given_scripts, split_long_clips)
    if audio_paths:
        entries += _scan_files(list(dict.fromkeys(audio_paths)), given_scripts)
    if not entries:
        raise VoiceLoopError(f"{paths[0]} is not a recording: give audio or video as well")
    entries = list(_merge_entries(entries))
    manifest = build_manifest(entry for entry in entries if not isinstance(entry, SourceRecording))
    recordings = [entry for entry in entries if isinstance(entry, SourceRecording)]
    if recordings:
        return DirectoryScan(manifest.utterances, manifest.rejects, recordings)
    return manifest


def is_recording(path: Path) -> bool:
    """Return whether `path` is an audio or video file, by its suffix or else its content."""
    return path.is_file() and (
        has_audio_suffix(path) or (not _has_text_suffix(path) and has_audio_track(path))
    )


def list_all_source_recordings(manifest: CorpusManifest) -> list[SourceRecording]:
    """Return all that `manifest` has for `prepare`: its ready clips, and then the rest."""
    clips = (
        SourceRecording(clip.id, clip.speaker, clip.audio, clip.span, clip.text, is_clip=True)
        for clip in manifest.utterances
    )
    return [*clips, *get_source_recordings(manifest)]


def read_declared_seconds(audio_path: Path, span: TimeSpan | None) -> float | None:
    """Return the duration of `span` of `audio_path` from its header, or None if that has none."""
    with open_audio(audio_path) as decoder:
        start, end = span or (0, math.inf)
        end = min(end, decoder.declared_seconds or end)
    return None if end == math.inf else end - start


def _has_text_suffix(path: Path) -> bool:
    return path.suffix.lower() in (*TEXT_SUFFIXES, *SCRIPT_SUFFIXES)


def _extract_if_archive(path: Path, extract_archive: ArchiveExtractor) -> Path:
    # An EPUB or a spreadsheet is a zip file too.
    if _has_text_suffix(path) or has_audio_suffix(path) or not is_archive(path):
        return path
    directory = extract_archive(path)
    if not any(map(is_recording, walk_files(directory))):
        raise VoiceLoopError(f"{path} has no recordings: give an archive of audio or video files")
    return directory


def _merge_entries(entries: list[_ScanEntry]) -> Iterator[_ScanEntry]:
    """Give the `entries` of separate inputs one spelling for each speaker, and unique ids."""
    spellings = choose_speaker_spellings(entry.speaker for entry in entries)
    used_keys = set()
    for entry in entries:
        speaker, unique_id = spellings[entry.speaker], entry.id
        if not isinstance(entry, RejectedRecording):
            while (speaker, unique_id) in used_keys:
                unique_id += "_"
            used_keys.add((speaker, unique_id))
        yield replace(entry, id=unique_id, speaker=speaker)


def _scan_directory(
    root: Path, given_scripts: list[Path], split_long_clips: bool
) -> list[_ScanEntry]:
    files, audio_paths = list_files_and_recordings(root)
    reader = DirectoryReader(root.resolve(), audio_paths, files)
    return _classify_entries(reader, files, given_scripts, split_long_clips)


def _scan_files(audio_paths: list[Path], given_scripts: list[Path]) -> list[_ScanEntry]:
    """Scan one speaker's `audio_paths`. Of the files beside them, only their own texts are read."""
    directories = {path.parent for path in audio_paths}
    siblings = [path for directory in directories for path in list_visible_entries(directory)]
    sidecars = find_sidecar_scripts(audio_paths, siblings)
    label_prefixes = tuple(
        f"{path.stem}{separator}label" for path in audio_paths for separator in "_ -"
    )
    chapters = {path.stem.rpartition("-")[0] for path in audio_paths}
    chapter_tables = {path for path in siblings if path.name.removesuffix(".trans.txt") in chapters}
    files = sorted(
        {script for scripts in sidecars.values() for script in scripts}
        | {path for path in siblings if path.name.startswith(label_prefixes)}
        | {*chapter_tables, *given_scripts}
    )
    root = Path(os.path.commonpath([path.parent for path in [*audio_paths, *files]]))
    reader = DirectoryReader(root, audio_paths, files)
    speaker = normalize_nfc(get_recording_stem(audio_paths[0]))
    # A LibriSpeech chapter's table also lists the recordings that were not given.
    chapter_prefixes = tuple(path.name.replace(".trans.txt", "-") for path in chapter_tables)
    return [
        replace(entry, speaker=speaker)
        for entry in _classify_entries(reader, files, given_scripts, split_long_clips=True)
        if not (_is_orphan(entry) and entry.id.startswith(chapter_prefixes))
    ]


def _is_orphan(entry: _ScanEntry) -> bool:
    return isinstance(entry, RejectedRecording) and entry.reason == "no audio"


def _classify_entries(
    reader: DirectoryReader, files: list[Path], given_scripts: list[Path], split_long_clips: bool
) -> list[_ScanEntry]:
    """Give each recording of `reader` its scripts among `files`, and classify it."""
    entries = reader.list_entries()
    sidecars = find_sidecar_scripts(reader.index.paths, files)
    claimed_scripts = {script for scripts in sidecars.values() for script in scripts}
    if given_scripts:
        scope: tuple[str, ...] = ()
        shared_scripts = {scope: [path for path in given_scripts if path not in claimed_scripts]}
    else:
        shared_scripts = find_shared_scripts(
            reader,
            [path for path in files if path not in claimed_scripts],
            [entry.audio for entry in entries if isinstance(entry, Utterance)],
        )

    def find_scripts(entry: Utterance | UntranscribedRecording) -> list[Path]:
        own_scripts = [] if entry.span else list(filter(is_usable_script, sidecars[entry.audio]))
        if isinstance(entry, Utterance):  # the file keeps the line breaks that its text has lost
            return [path for path in own_scripts[:1] if path.stem == entry.audio.stem]
        scopes = reader.index.list_enclosing_scopes(entry.audio)
        nearest = next((shared_scripts[scope] for scope in scopes if scope in shared_scripts), [])
        return own_scripts[:1] or list(filter(is_usable_script, nearest))

    classified = [
        entry
        if isinstance(entry, RejectedRecording)
        or (isinstance(entry, Utterance) and len(entry.text) < _MIN_LONG_TEXT_LENGTH)
        else _classify_recording(entry, find_scripts(entry), split_long_clips)
        for entry in entries
    ]
    used_stems = {
        script.stem
        for entry in classified
        if isinstance(entry, SourceRecording)
        for script in entry.scripts
    }
    return [entry for entry in classified if not (_is_orphan(entry) and entry.id in used_stems)]


def _classify_recording(
    entry: Utterance | UntranscribedRecording, scripts: list[Path], split_long_clips: bool
) -> _ScanEntry:
    try:
        seconds = read_declared_seconds(entry.audio, entry.span)
    except UnusableAudioError as error:
        return RejectedRecording(entry.id, entry.speaker, str(error))
    if (seconds or 0) > MAX_RECORDING_HOURS * 3600:
        reason = f"too long: the maximum is {MAX_RECORDING_HOURS} hours; split it"
        return RejectedRecording(entry.id, entry.speaker, reason)
    if isinstance(entry, Utterance):
        text = entry.text
        needs_preparation = (
            split_long_clips and not entry.span and (seconds or 0) > _MAX_SENTENCE_SECONDS
        )
    else:
        text = ""
        # An unreadable table probably holds a short clip's text, so the user should correct it.
        needs_preparation = bool(scripts) or entry.reason == "no text"
    if needs_preparation or _exceeds_clip_length(entry.audio, entry.span, seconds):
        return SourceRecording(
            entry.id, entry.speaker, entry.audio, entry.span, text, tuple(scripts)
        )
    return entry if isinstance(entry, Utterance) else entry.to_reject()


def _exceeds_clip_length(audio_path: Path, span: TimeSpan | None, seconds: float | None) -> bool:
    if seconds is None or seconds > MAX_CLIP_SECONDS:  # it may fit once its silence is trimmed
        try:
            read_recording(audio_path, span=span)
        except UnusableAudioError as error:
            return str(error).startswith("too long")
    return False
