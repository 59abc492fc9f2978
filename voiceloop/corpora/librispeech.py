"""LibriSpeech: audiobooks from many speakers at 16 kHz, published in splits."""

from dataclasses import dataclass, field
from pathlib import Path

from voiceloop.corpora.definition import define_published_corpus
from voiceloop.corpora.file_discovery import has_audio_suffix
from voiceloop.corpora.listing import (
    NameList,
    UtteranceKey,
    pair_audio_with_text,
    parse_names,
    select_speakers,
)
from voiceloop.corpora.openslr import download_splits, select_split_files
from voiceloop.corpora.transcripts import parse_librispeech_transcripts, read_lines
from voiceloop.data.records import CorpusManifest

_SHA256_BY_SPLIT = {
    "dev-clean": "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
    "dev-other": "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365",
    "test-clean": "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
    "test-other": "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29",
    "train-clean-100": "d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2",
    "train-clean-360": "146a56496217e96c14334a160df97fffedd6e0a04e66b9c5af0d40be3c792ecf",
    "train-other-500": "ddb22f27f96ec163645d53215559df6aa36515f26e01dd70798188350adcb6d2",
}


@dataclass(frozen=True, kw_only=True)
class LibriSpeechOptions:
    """`corpora.librispeech`. No `splits` means dev-clean in a download, and all in a local copy."""

    splits: NameList = ()
    speakers: NameList = ()
    url: str = "http://www.openslr.org/resources/12"
    sha256: dict[str, str] = field(default_factory=dict)


def download_librispeech(options: LibriSpeechOptions) -> list[Path]:
    """Download `options.splits`, and return their files."""
    checksums = _SHA256_BY_SPLIT | options.sha256
    return download_splits("librispeech", options.url, options.splits, checksums)


def list_librispeech(files: list[Path], options: LibriSpeechOptions) -> CorpusManifest:
    """Build the manifest of `options.splits` and `options.speakers` from `files`."""
    audio_paths, texts = [], dict[UtteranceKey, str]()
    for speaker, path in select_split_files(files, options.splits, "-"):
        if has_audio_suffix(path):
            audio_paths.append(((speaker, path.stem), path))
        elif path.name.endswith(".trans.txt"):
            for _, utterance_id, text in parse_librispeech_transcripts(read_lines(path)):
                texts[speaker, utterance_id] = text
    return select_speakers(pair_audio_with_text(audio_paths, texts), parse_names(options.speakers))


LIBRISPEECH_CORPUS = define_published_corpus(
    name="librispeech",
    options_type=LibriSpeechOptions,
    download=download_librispeech,
    list_files=list_librispeech,
    layout="SPLIT/speaker/chapter/ID.flac with speaker-chapter.trans.txt",
)
