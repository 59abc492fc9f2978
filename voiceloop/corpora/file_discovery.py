"""Finding the files under a directory, and recognising audio files by their suffix."""

from collections.abc import Iterable, Iterator
from pathlib import Path

# In order of preference, for a recording saved in several formats. Decoding goes by content.
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".flac", ".aiff", ".aif", ".aifc", ".caf", ".w64", ".au", ".sph", ".wv"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".m4b", ".aac", ".webm", ".mka", ".wma", ".amr"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".avi", ".wmv", ".mpg", ".3gp"),
)
_SUFFIX_RANKS = {suffix: rank for rank, suffix in enumerate(AUDIO_SUFFIXES)}
_IGNORED_PREFIXES = (
    *(".", "~$", "__MACOSX", "$RECYCLE.BIN", "@eaDir", "lost+found", "System Volume Info"),
)


def has_audio_suffix(path: Path) -> bool:
    """Return whether `path` is named like an audio or video file."""
    return path.suffix.lower() in _SUFFIX_RANKS


def select_best_format(paths: Iterable[Path]) -> Path:
    """Return the preferred one of `paths`, which hold one recording in several formats."""
    return min(paths, key=lambda path: _SUFFIX_RANKS.get(path.suffix.lower(), len(_SUFFIX_RANKS)))


def list_visible_entries(directory: Path) -> list[Path]:
    """Return the sorted entries of `directory`, without hidden files and system metadata."""
    return sorted(
        path for path in directory.iterdir() if not path.name.startswith(_IGNORED_PREFIXES)
    )


def walk_files(directory: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield each visible file under `directory`, sorted, following symbolic links.

    `ancestors` holds the resolved directories of the recursion, so that a link cycle ends.
    """
    resolved_directory = directory.resolve()
    if resolved_directory not in ancestors:
        for path in list_visible_entries(directory):
            if path.is_dir():
                yield from walk_files(path, (*ancestors, resolved_directory))
            else:
                yield path
