"""The layout of LibriSpeech and LibriTTS: an archive per split, holding SPLIT/speaker/chapter/."""

from pathlib import Path

from voiceloop.corpora.definition import list_downloaded_files
from voiceloop.corpora.download import download_parts
from voiceloop.corpora.listing import NameList, parse_names
from voiceloop.runtime.errors import make_unknown_name_error


def download_splits(
    corpus_name: str, base_url: str, splits: NameList, checksums: dict[str, str]
) -> list[Path]:
    """Download `splits`, by default dev-clean, from `base_url`, and return their files.

    `checksums` is keyed by split, and `corpus_name` is for the error when one is missing.
    """
    split_names = parse_names(splits) or ["dev-clean"]
    urls = {name: f"{base_url.rstrip('/')}/{name}.tar.gz" for name in split_names}
    return list_downloaded_files(*download_parts(urls, checksums, f"corpora.{corpus_name}.sha256"))


def select_split_files(
    files: list[Path], splits: NameList, separator: str
) -> list[tuple[str, Path]]:
    """Return the speaker and path of each of `files` in `splits`, by default in any split.

    A file's name must start with its speaker and its chapter, joined by `separator`.
    """
    requested_splits, available_splits, speaker_files = parse_names(splits), set(), []
    for path in files:
        chapter_directory = path.parent
        speaker, split = chapter_directory.parent.name, chapter_directory.parent.parent.name
        if path.name.partition(".")[0].split(separator)[:2] == [speaker, chapter_directory.name]:
            available_splits.add(split)
            if not requested_splits or split in requested_splits:
                speaker_files.append((speaker, path))
    for split in requested_splits:
        if available_splits and split not in available_splits:
            raise make_unknown_name_error("split", split, sorted(available_splits))
    return speaker_files
