"""LibriTTS: audiobooks from many speakers, published in splits."""

from dataclasses import dataclass, field
from pathlib import Path

from voiceloop.corpora.definition import define_published_corpus
from voiceloop.corpora.file_discovery import has_audio_suffix
from voiceloop.corpora.listing import NameList, pair_audio_with_text, parse_names, select_speakers
from voiceloop.corpora.openslr import download_splits, select_split_files
from voiceloop.data.records import CorpusManifest

_SHA256_BY_SPLIT = {
    "dev-clean": "da0864e1bd26debed35da8a869dd5c04dfc27682921936de7cff9c8a254dbe1a",
    "train-clean-100": "c5608bf1ef74bb621935382b8399c5cdd51cd3ee47cec51f00f885a64c6c7f6b",
}


@dataclass(frozen=True, kw_only=True)
class LibriTTSOptions:
    """`corpora.libritts`. No `splits` means dev-clean in a download, and all in a local copy."""

    splits: NameList = ()
    speakers: NameList = ()
    url: str = "http://www.openslr.org/resources/60"
    sha256: dict[str, str] = field(default_factory=dict)


def download_libritts(options: LibriTTSOptions) -> list[Path]:
    """Download `options.splits`, and return their files."""
    checksums = _SHA256_BY_SPLIT | options.sha256
    return download_splits("libritts", options.url, options.splits, checksums)


def list_libritts(files: list[Path], options: LibriTTSOptions) -> CorpusManifest:
    """Build the manifest of `options.splits` and `options.speakers` from `files`."""
    audio_paths, texts = [], {}
    for speaker, path in select_split_files(files, options.splits, "_"):
        utterance_id, _, suffix = path.name.partition(".")
        if has_audio_suffix(path):
            audio_paths.append(((speaker, utterance_id), path))
        elif suffix == "normalized.txt":
            texts[speaker, utterance_id] = path
    return select_speakers(pair_audio_with_text(audio_paths, texts), parse_names(options.speakers))


LIBRITTS_CORPUS = define_published_corpus(
    name="libritts",
    options_type=LibriTTSOptions,
    download=download_libritts,
    list_files=list_libritts,
    layout="SPLIT/speaker/chapter/ID.wav with ID.normalized.txt",
)
