"""The Blizzard Challenge 2011 corpus: one speaker, Nancy, under a personal licence."""

import os
from dataclasses import dataclass
from pathlib import Path

from voiceloop.corpora.definition import define_published_corpus, list_downloaded_files
from voiceloop.corpora.download import AccessDeniedError, download_file, get_download_path
from voiceloop.corpora.file_discovery import has_audio_suffix
from voiceloop.corpora.listing import UtteranceKey, pair_audio_with_text, read_prompt_texts
from voiceloop.data.records import CorpusManifest
from voiceloop.runtime.errors import VoiceLoopError

_SPEAKER = "nancy"
_LICENCE_URL = "https://www.cstr.ed.ac.uk/projects/blizzard/2011/lessac_blizzard2011/"
_CREDENTIAL_VARIABLES = ("BLIZZARD_USER", "BLIZZARD_PASSWORD")


@dataclass(frozen=True, kw_only=True)
class BlizzardOptions:
    """`corpora.blizzard`. `url` is the directory that holds `wavn.tgz` and `prompts.data`."""

    url: str = "https://data.cstr.ed.ac.uk/blizzard2011/lessac"
    audio_md5: str = "bb2a80dd1423f87ba12d2074af8e7a3f"
    prompts_md5: str = "650b44f7252aed564d190b76a98cb490"


def download_blizzard(options: BlizzardOptions) -> list[Path]:
    """Download from `options.url` with the environment's credentials, and return the files."""
    base_url = options.url.rstrip("/")
    downloads = [
        (f"{base_url}/prompts.data", options.prompts_md5),
        (f"{base_url}/wavn.tgz", options.audio_md5),
    ]
    # requests encodes credentials as Latin-1, so this sends the bytes that the user typed.
    user, password = (
        os.fsencode(os.getenv(name, "")).decode("latin-1") for name in _CREDENTIAL_VARIABLES
    )
    variable_names = " and ".join(_CREDENTIAL_VARIABLES)
    is_cached = all(get_download_path(url, md5).exists() for url, md5 in downloads)
    if not (user and password) and not is_cached:
        raise VoiceLoopError(
            f"the Blizzard corpus needs a personal licence: accept it at {_LICENCE_URL}, then put "
            f"your login in the environment variables {variable_names}, or set source to a local "
            "copy"
        )
    try:
        prompts_path, audio_archive = (
            download_file(url, md5, (user, password)) for url, md5 in downloads
        )
    except AccessDeniedError:
        raise VoiceLoopError(
            f"{options.url} refused the login: check {variable_names}, or ask for one at "
            f"{_LICENCE_URL}"
        ) from None
    return [prompts_path, *list_downloaded_files(audio_archive)]


def list_blizzard(files: list[Path], options: BlizzardOptions) -> CorpusManifest:
    """Build the manifest from `files`. `options` affect only the download."""
    audio_paths, texts = [], dict[UtteranceKey, str]()
    for path in files:
        if path.parent.name == "wavn" and has_audio_suffix(path):
            audio_paths.append(((_SPEAKER, path.stem), path))
        elif path.name == "prompts.data":
            texts |= read_prompt_texts(path, _SPEAKER)
    return pair_audio_with_text(audio_paths, texts)


BLIZZARD_CORPUS = define_published_corpus(
    name="blizzard",
    options_type=BlizzardOptions,
    download=download_blizzard,
    list_files=list_blizzard,
    layout="a directory with prompts.data and wavn/ or wavn.tgz",
)
