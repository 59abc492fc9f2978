"""The parts of the base corpus: where each is published, and how its files are listed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from voiceloop.corpora.arctic import ArcticOptions, download_arctic, list_arctic
from voiceloop.corpora.asterisk import list_asterisk
from voiceloop.corpora.common_voice import list_common_voice
from voiceloop.corpora.definition import list_downloaded_files
from voiceloop.corpora.download import download_file
from voiceloop.corpora.file_discovery import has_audio_suffix
from voiceloop.corpora.librispeech import LibriSpeechOptions, download_librispeech, list_librispeech
from voiceloop.corpora.listing import UtteranceKey, pair_audio_with_text, read_prompt_texts
from voiceloop.corpora.transcripts import read_lines
from voiceloop.corpora.vctk import VctkOptions, download_vctk, list_vctk
from voiceloop.data.records import TRAINING_ONLY_PREFIX, CorpusManifest

_RHASSPY_URL = "https://github.com/rhasspy/dataset-voice-{}/archive/{}.tar.gz"
_ASTERISK_URL = (
    "https://downloads.asterisk.org/pub/telephony/sounds/releases/"
    "asterisk-core-sounds-ru-g722-1.6.1.tar.gz"
)
_FESTVOX_RU_URL = (
    "https://downloads.sourceforge.net/project/festlang.berlios/msu_ru_nsh_clunits-0.5.tar.bz2"
)
# Mozilla's own downloads need an account. These are copies of three English delta releases, and a
# sample of release 6.1 in many languages.
_COMMON_VOICE_URLS = [
    f"https://github.com/{repository}/archive/{commit}.tar.gz"
    for repository, commit in {
        "Mydam0007/HW5_Dataset": "7b996c588b5676b67738e07953cfdc35a67006fc",
        "creativepurus/Accent_Classification": "280476550cfc3113650d1933f73c58438d8b3135",
        "korliu/whisper": "d03c14561ed7e5e354d76259a7606df7b6e68b0c",
        "omnilingo/rsample-100-cv-corpus-6.1-2020-12-11": (
            "6785f863fec9770151abfe50a5e3e3787fd20ba2"
        ),
    }.items()
]
_ARCTIC_OPTIONS = ArcticOptions(speakers=("slt", "bdl"))
# Speakers from England. p226, p232, p239 and p257 are left for measuring fitted voices.
_VCTK_OPTIONS = VctkOptions(
    speakers="227 228 230 231 233 236 243 244 250 254 256 258 259 267 268 269 270 273 274 276 277 "
    "278 279 282 286 287"
)
_MINI_LIBRISPEECH_OPTIONS = LibriSpeechOptions(
    splits="train-clean-5",
    url="http://www.openslr.org/resources/31",
    sha256={"train-clean-5": "5df7d4e78065366204ca6845bb08f490"},
)


@dataclass(frozen=True, kw_only=True)
class BasePart:
    """One source of the base corpus.

    Attributes:
        download: Downloads the part, and returns the paths of its files.
        list_files: Builds the manifest from the files of a download or a local copy.
        language: The espeak code of each speaker for whom the manifest has none.
        prefix: Goes before each speaker's name.
    """

    download: Callable[[], list[Path]]
    list_files: Callable[[list[Path]], CorpusManifest]
    language: str = "en-us"
    prefix: str = ""


def _download_archives(*urls: str) -> list[Path]:
    return list_downloaded_files(*(download_file(url, None) for url in urls))


def _list_kathleen(files: list[Path]) -> CorpusManifest:
    """List the last recording of each prompt. File names end in a timestamp."""
    audio_paths = {
        ("kathleen", path.stem.rpartition("_")[0]): path
        for path in sorted(files)
        if has_audio_suffix(path)
    }
    texts = {key: path.with_suffix(".txt") for key, path in audio_paths.items()}
    return pair_audio_with_text(audio_paths.items(), texts)


def _list_single_speaker(files: list[Path], speaker: str) -> CorpusManifest:
    """Pair the audio in `files` with a Festival prompt list, or a table of `id|text`."""
    texts: dict[UtteranceKey, str] = {}
    for path in files:
        if path.name == "txt.done.data":
            texts |= read_prompt_texts(path, speaker)
        elif path.name == "metadata.csv":
            rows = (line.partition("|") for line in read_lines(path))
            texts |= {(speaker, clip_id): text for clip_id, _, text in rows}
    audio_paths = (((speaker, path.stem), path) for path in files if has_audio_suffix(path))
    return pair_audio_with_text(audio_paths, texts)


def _define_single_speaker(speaker: str, language: str, url: str) -> BasePart:
    return BasePart(
        download=partial(_download_archives, url),
        list_files=partial(_list_single_speaker, speaker=speaker),
        language=language,
    )


def _define_librispeech(options: LibriSpeechOptions, prefix: str) -> BasePart:
    return BasePart(
        download=partial(download_librispeech, options),
        list_files=partial(list_librispeech, options=options),
        prefix=f"{prefix}librispeech-",
    )


# By the name of the directory in `source` that replaces the download.
BASE_PARTS = {
    "arctic": BasePart(
        download=partial(download_arctic, _ARCTIC_OPTIONS),
        list_files=partial(list_arctic, options=_ARCTIC_OPTIONS),
    ),
    "kathleen": BasePart(
        download=partial(_download_archives, _RHASSPY_URL.format("kathleen", "c51cb97")),
        list_files=_list_kathleen,
    ),
    "kerstin": _define_single_speaker("kerstin", "de", _RHASSPY_URL.format("kerstin", "f7312713")),
    "flemishguy": _define_single_speaker(
        "flemishguy", "nl", _RHASSPY_URL.format("flemishguy", "2576e9c8")
    ),
    "festvox-ru": _define_single_speaker("nsh", "ru", _FESTVOX_RU_URL),
    # Asterisk's Spanish and French prompts are CC BY-SA, which could bind every fitted voice.
    "asterisk-ru": BasePart(
        download=partial(_download_archives, _ASTERISK_URL),
        list_files=partial(list_asterisk, speaker="ivrvoice"),
        language="ru",
    ),
    "librispeech": _define_librispeech(LibriSpeechOptions(splits="dev-clean"), ""),
    "vctk": BasePart(
        download=partial(download_vctk, _VCTK_OPTIONS),
        list_files=partial(list_vctk, options=_VCTK_OPTIONS),
        language="en-gb",
        prefix="vctk-",
    ),
    "librispeech-other": _define_librispeech(
        LibriSpeechOptions(splits="dev-other"), TRAINING_ONLY_PREFIX
    ),
    "mini-librispeech": _define_librispeech(_MINI_LIBRISPEECH_OPTIONS, TRAINING_ONLY_PREFIX),
    "common-voice": BasePart(
        download=partial(_download_archives, *_COMMON_VOICE_URLS),
        list_files=list_common_voice,
        prefix=f"{TRAINING_ONLY_PREFIX}common-voice-",
    ),
}
