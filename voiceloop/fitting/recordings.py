"""Selecting one person's recordings from the paths that `fit` is given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from voiceloop.audio.errors import UnusableAudioError
from voiceloop.corpora.folder.scan import is_recording, open_recordings, read_declared_seconds
from voiceloop.corpora.listing import select_speakers
from voiceloop.corpora.source_recordings import (
    SCRIPT_SUFFIXES,
    DirectoryScan,
    SourceRecording,
    get_source_recordings,
)
from voiceloop.corpora.transcripts import normalize_nfc
from voiceloop.data.records import CorpusManifest, Utterance
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.git import exclude_from_git


@contextmanager
def open_speaker_recordings(
    paths: Sequence[Path], speaker: str | None, name: str
) -> Iterator[CorpusManifest]:
    """List the recordings of `speaker` in `paths` as those of `name`, and keep them out of git.

    Without `speaker`, each path must hold one person, or one must be called `name`. An archive's
    files exist until the block ends.
    """
    exclude_from_git(*filter(Path.exists, paths))
    with open_recordings(paths, [normalize_nfc(speaker)] if speaker else []) as manifest:
        _exclude_unlisted_files(manifest, paths)
        speakers = _list_usable_speakers(manifest)
        if len(speakers) > _count_inputs(paths) and speaker is None:
            if name not in speakers:
                raise VoiceLoopError(
                    f"{' with '.join(map(str, paths))} holds the speakers {', '.join(speakers)}: "
                    "choose one with --speaker, or give `--speaker all` if they are one person"
                )
            manifest = select_speakers(manifest, [name])
        yield _rename_speakers(manifest, name)


def measure_recorded_seconds(manifest: CorpusManifest) -> float:
    """Return the length of the audio files of `manifest`, before anything is cut or rejected."""
    total_seconds = 0.0
    for path in {recording.audio for recording in _list_usable_recordings(manifest)}:
        with suppress(UnusableAudioError):  # the download stage reports it
            total_seconds += read_declared_seconds(path, None) or 0
    return total_seconds


def _exclude_unlisted_files(manifest: CorpusManifest, paths: Sequence[Path]) -> None:
    """Keep out of git the scripts beside a recording, and the files at a repository's root."""
    directories = [path.resolve() for path in paths if not (path / ".git").exists()]
    sources = get_source_recordings(manifest)
    files = {recording.audio for recording in _list_usable_recordings(manifest)}
    files |= {file.with_suffix(".txt") for file in files}
    files |= {script for recording in sources for script in recording.scripts}
    exclude_from_git(
        *(f for f in files if f.exists() and not any(map(f.resolve().is_relative_to, directories)))
    )


def _count_inputs(paths: Sequence[Path]) -> int:
    """Count what the scan names a speaker after: each directory or archive, and all recordings."""
    sources = (
        path for path in paths if path.is_dir() or path.suffix.lower() not in SCRIPT_SUFFIXES
    )
    return len({None if is_recording(path) else path.resolve() for path in sources})


def _list_usable_recordings(manifest: CorpusManifest) -> list[Utterance | SourceRecording]:
    return [*manifest.utterances, *get_source_recordings(manifest)]


def _list_usable_speakers(manifest: CorpusManifest) -> list[str]:
    return sorted({recording.speaker for recording in _list_usable_recordings(manifest)})


def _rename_speakers(manifest: CorpusManifest, name: str) -> CorpusManifest:
    speakers = _list_usable_speakers(manifest)
    # Several directories of one person may repeat an id.
    prefixes = {speaker: f"{speaker}/" if len(speakers) > 1 else "" for speaker in speakers}
    return DirectoryScan(
        utterances=[
            replace(utterance, id=prefixes[utterance.speaker] + utterance.id, speaker=name)
            for utterance in manifest.utterances
        ],
        rejects=[replace(reject, speaker=name) for reject in manifest.rejects],
        source_recordings=[
            replace(recording, id=prefixes[recording.speaker] + recording.id, speaker=name)
            for recording in get_source_recordings(manifest)
        ],
    )
