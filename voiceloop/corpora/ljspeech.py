"""The LJ Speech Dataset 1.1: one speaker, 24 hours."""

from dataclasses import dataclass
from pathlib import Path

from voiceloop.corpora.definition import define_published_corpus, list_downloaded_files
from voiceloop.corpora.download import download_file
from voiceloop.corpora.file_discovery import has_audio_suffix
from voiceloop.corpora.listing import pair_audio_with_text
from voiceloop.corpora.transcripts import read_lines
from voiceloop.data.records import CorpusManifest

_SPEAKER = "lj"


@dataclass(frozen=True, kw_only=True)
class LJSpeechOptions:
    """`corpora.ljspeech`: the `url` and `sha256` of the archive."""

    url: str = "https://data.keithito.com/data/speech/LJSpeech-1.1.tar.bz2"
    sha256: str = "be1a30453f28eb8dd26af4101ae40cbf2c50413b1bb21936cbcdc6fae3de8aa5"


def download_ljspeech(options: LJSpeechOptions) -> list[Path]:
    """Download `options.url`, and return its files."""
    return list_downloaded_files(download_file(options.url, options.sha256))


def list_ljspeech(files: list[Path], options: LJSpeechOptions) -> CorpusManifest:
    """Build the manifest from `files`. `options` affect only the download."""
    audio_paths, rows = [], []
    for path in files:
        if path.match("wavs/LJ*") and has_audio_suffix(path):
            audio_paths.append(((_SPEAKER, path.stem), path))
        elif path.name == "metadata.csv":  # it has no quoting
            rows += [line.split("|") for line in read_lines(path)]
    # The last column spells numbers out as the speaker read them.
    texts = {(_SPEAKER, row[0]): row[-1].strip() or row[1].strip() for row in rows if row[1:]}
    return pair_audio_with_text(audio_paths, texts)


LJSPEECH_CORPUS = define_published_corpus(
    name="ljspeech",
    options_type=LJSpeechOptions,
    download=download_ljspeech,
    list_files=list_ljspeech,
    layout="metadata.csv with wavs/LJ001-0001.wav and so on",
)
