"""CSTR's VCTK corpus, release 0.92 or 0.80."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from voiceloop.corpora.definition import define_published_corpus, list_downloaded_files
from voiceloop.corpora.download import download_file
from voiceloop.corpora.file_discovery import has_audio_suffix
from voiceloop.corpora.listing import (
    NameList,
    list_speakers,
    pair_audio_with_text,
    parse_names,
    select_speakers,
)
from voiceloop.data.records import CorpusManifest

logger = logging.getLogger(__name__)

# The speakers of the VoiceLoop paper. p315 is American too, but has no transcripts.
AMERICAN_SPEAKERS = (
    *("p294", "p297", "p299", "p300", "p301", "p305", "p306", "p308", "p310", "p311", "p318"),
    *("p329", "p330", "p333", "p334", "p339", "p341", "p345", "p360", "p361", "p362"),
)
# The second microphone duplicates the first, which is the one that 0.80 has.
_STEM_PATTERN = re.compile(r"(?P<id>(?P<speaker>[ps]\d+)_\d+)(?:_mic1)?")


@dataclass(frozen=True, kw_only=True)
class VctkOptions:
    """`corpora.vctk`. No `speakers` means `AMERICAN_SPEAKERS`."""

    speakers: NameList = ()
    url: str = (
        "https://datashare.ed.ac.uk/server/api/core/bitstreams/"
        "535f4286-e54c-4038-838c-a02285e32cb2/content"
    )
    sha256: str = "f96258be9fdc2cbff6559541aae7ea4f59df3fcaf5cf963aae5ca647357e359c"


def download_vctk(options: VctkOptions) -> list[Path]:
    """Download `options.url`, and return its files."""
    archive = download_file(options.url, options.sha256, file_name="VCTK-Corpus-0.92.zip")
    return list_downloaded_files(archive, unused_suffixes=("_mic2.flac",))


def list_vctk(files: list[Path], options: VctkOptions) -> CorpusManifest:
    """Build the manifest of `options.speakers` from `files`."""
    audio_paths, texts = [], {}
    for path in files:
        if match := _STEM_PATTERN.fullmatch(path.stem):
            key = match["speaker"], match["id"]
            if path.match("wav48*/*/*") and has_audio_suffix(path):
                audio_paths.append((key, path))
            elif path.match("txt/*/*.txt"):
                texts[key] = path
    manifest = pair_audio_with_text(audio_paths, texts)
    # speaker-info.txt of 0.80 writes p225 as 225.
    speakers = [f"p{name}" if name.isdecimal() else name for name in parse_names(options.speakers)]
    if not speakers:
        speakers = [name for name in list_speakers(manifest) if name in AMERICAN_SPEAKERS]
        if manifest.utterances and not speakers:
            logger.info("This copy of VCTK has no American speaker: using all its speakers.")
    return select_speakers(manifest, speakers)


VCTK_CORPUS = define_published_corpus(
    name="vctk",
    options_type=VctkOptions,
    download=download_vctk,
    list_files=list_vctk,
    layout="txt/ with wav48_silence_trimmed/ (0.92) or wav48/ (0.80)",
)
