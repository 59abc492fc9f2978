"""CMU ARCTIC: the same 1,132 sentences from each speaker."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from voiceloop.corpora.definition import define_published_corpus, list_downloaded_files
from voiceloop.corpora.download import download_parts
from voiceloop.corpora.file_discovery import has_audio_suffix
from voiceloop.corpora.listing import (
    NameList,
    UtteranceKey,
    pair_audio_with_text,
    parse_names,
    read_prompt_texts,
    select_speakers,
)
from voiceloop.data.records import CorpusManifest

_SHA256_BY_SPEAKER = {
    "slt": "7c173297916acf3cc7fcab2713be4c60b27312316765a90934651d367226b4ea",
    "bdl": "26b91aaf48b2799b2956792b4632c2f926cd0542f402b5452d5adecb60942904",
    "clb": "3f16dc3f3b97955ea22623efb33b444341013fc660677b2e170efdcc959fa7c6",
    "rms": "c6dc11235629c58441c071a7ba8a2d067903dfefbaabc4056d87da35b72ecda4",
}


@dataclass(frozen=True, kw_only=True)
class ArcticOptions:
    """`corpora.arctic`. No `speakers` means slt and bdl in a download, and all in a local copy."""

    speakers: NameList = ()
    url: str = "http://festvox.org/cmu_arctic/packed"
    sha256: dict[str, str] = field(default_factory=dict)


def download_arctic(options: ArcticOptions) -> list[Path]:
    """Download the archive of each of `options.speakers`, and return their files."""
    checksums = _SHA256_BY_SPEAKER | options.sha256
    speakers = parse_names(options.speakers) or ["slt", "bdl"]
    if speakers == ["all"]:
        speakers = list(checksums)
    base_url = options.url.rstrip("/")
    urls = {speaker: f"{base_url}/cmu_us_{speaker}_arctic.tar.bz2" for speaker in speakers}
    return list_downloaded_files(*download_parts(urls, checksums, "corpora.arctic.sha256"))


def list_arctic(files: list[Path], options: ArcticOptions) -> CorpusManifest:
    """Build the manifest of `options.speakers` from `files`."""
    audio_paths, texts = [], dict[UtteranceKey, str]()
    for path in files:
        speaker = re.sub(r"^cmu_us_|_arctic$", "", path.parent.parent.name)
        if path.parent.name == "wav" and path.name.startswith("arctic_") and has_audio_suffix(path):
            audio_paths.append(((speaker, path.stem), path))
        elif path.match("etc/txt.done.data"):
            texts |= read_prompt_texts(path, speaker)
    return select_speakers(pair_audio_with_text(audio_paths, texts), parse_names(options.speakers))


ARCTIC_CORPUS = define_published_corpus(
    name="arctic",
    options_type=ArcticOptions,
    download=download_arctic,
    list_files=list_arctic,
    layout="cmu_us_SPEAKER_arctic/ with wav/ and etc/txt.done.data",
)
