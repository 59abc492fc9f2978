"""The mixture of corpora from which a base voice is trained: many speakers in nine languages."""

from dataclasses import dataclass, replace
from pathlib import Path

from voiceloop.corpora.base_parts import BASE_PARTS
from voiceloop.corpora.definition import CorpusDefinition, LocalCopy
from voiceloop.corpora.ingest import ingest_recordings
from voiceloop.corpora.kokoro import get_kokoro_language, synthesize_kokoro_corpus
from voiceloop.corpora.quality_filter import select_clean_utterances
from voiceloop.corpora.text_splits import assign_splits, get_sentence_key
from voiceloop.corpora.transcripts import UnusableTextError
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import TRAINING_ONLY_PREFIX, CorpusManifest, Utterance
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.frontend import phonemize_text

# Fitting is tuned on the first two of these LibriSpeech speakers, and measured on the rest.
HELD_OUT_SPEAKERS = ("652", "1988", "777", "3000", "8297", "2412", "6319")
NAMED_SPEAKERS = (
    *("michael", "heart", "kathleen", "slt", "bdl", "emma", "kerstin", "alex", "siwis", "sara"),
    *("dora", "flemishguy", "nsh", "ivrvoice"),
)

_NOTICE_PATH = Path(__file__).parent / "base_notice.txt"
_ARCTIC_SPEAKERS = "bdl", "slt"
_NAMED_KOKORO_COUNTS = {"am_michael": 200, "af_heart": 120, "bf_emma": 80} | dict.fromkeys(
    ["em_alex", "ff_siwis", "if_sara", "pf_dora"], 120
)
_UNNAMED_KOKORO_COUNTS = dict.fromkeys(
    ["af_bella", "af_sarah", "af_aoede", "af_kore", "am_fenrir", "am_puck", "am_eric", "am_onyx"],
    10,
)


@dataclass(frozen=True, kw_only=True)
class BaseCorpusOptions:
    """`corpora.base`, which is empty."""


def list_base_corpus(local_copy: LocalCopy | None, options: BaseCorpusOptions) -> CorpusManifest:
    """List the mixture. `local_copy` may hold any part in a directory of the part's name."""
    parts = [_list_part(name, local_copy) for name in BASE_PARTS] + [_list_kokoro(local_copy)]
    utterances = [utterance for part in parts for utterance in part.utterances]
    held_out_speakers = {f"librispeech-{speaker}" for speaker in HELD_OUT_SPEAKERS}
    test_ids = _find_arctic_test_ids(utterances)
    utterances = [
        utterance
        for utterance in utterances
        if utterance.speaker not in held_out_speakers and utterance.id not in test_ids
    ]
    ranks = {speaker: rank for rank, speaker in enumerate(NAMED_SPEAKERS)}
    utterances.sort(
        key=lambda utterance: (
            _is_training_only(utterance),
            ranks.get(utterance.speaker, len(ranks)),
        )
    )
    return CorpusManifest(
        utterances,
        [],
        speaker_languages=dict(item for part in parts for item in part.speaker_languages.items()),
        notice=_NOTICE_PATH.read_text(encoding="utf-8"),
    )


def ingest_base_corpus(
    manifest: CorpusManifest, output_directory: Path, cache: ResultCache
) -> None:
    """Ingest `manifest`, with only the clean recordings of its training-only speakers."""
    utterances = [
        utterance for utterance in manifest.utterances if not _is_training_only(utterance)
    ]
    utterances += select_clean_utterances([*filter(_is_training_only, manifest.utterances)], cache)
    ingest_recordings(replace(manifest, utterances=utterances), output_directory, cache)


def _is_training_only(utterance: Utterance) -> bool:
    return utterance.speaker.startswith(TRAINING_ONLY_PREFIX)


def _list_part(name: str, local_copy: LocalCopy | None) -> CorpusManifest:
    part, part_copy = BASE_PARTS[name], local_copy and local_copy.find_part(name)
    try:
        manifest = part.list_files(part_copy.list_files() if part_copy else part.download())
    except UnusableTextError as error:
        raise VoiceLoopError(str(error)) from None
    if not manifest.utterances:
        origin = part_copy.path if part_copy else "the download"
        raise VoiceLoopError(
            f"{origin} has no transcribed recordings of the base's part {name}: see docs/corpora.md"
        )
    return CorpusManifest(
        [replace(clip, speaker=part.prefix + clip.speaker) for clip in manifest.utterances],
        [],
        speaker_languages={
            part.prefix + clip.speaker: manifest.speaker_languages.get(clip.speaker, part.language)
            for clip in manifest.utterances
        },
    )


def _list_kokoro(local_copy: LocalCopy | None) -> CorpusManifest:
    part_copy = local_copy and local_copy.find_part("kokoro")
    names = {voice: voice.partition("_")[2] for voice in _NAMED_KOKORO_COUNTS}
    names |= {voice: f"kokoro-{voice}" for voice in _UNNAMED_KOKORO_COUNTS}
    utterances = synthesize_kokoro_corpus(
        _NAMED_KOKORO_COUNTS | _UNNAMED_KOKORO_COUNTS, part_copy.path if part_copy else None
    )
    return CorpusManifest(
        [replace(utterance, speaker=names[utterance.speaker]) for utterance in utterances],
        [],
        speaker_languages={name: get_kokoro_language(voice) for voice, name in names.items()},
    )


def _find_arctic_test_ids(utterances: list[Utterance]) -> set[str]:
    """Return the ids of the prompts in ARCTIC's test split, on which a base is evaluated too."""
    arctic = [utterance for utterance in utterances if utterance.speaker in _ARCTIC_SPEAKERS]
    sentences = [get_sentence_key(phonemize_text(utterance.text, "en-us")) for utterance in arctic]
    splits = assign_splits(sentences, [utterance.speaker for utterance in arctic])
    return {
        utterance.id for utterance, split in zip(arctic, splits, strict=True) if split == "test"
    }


BASE_CORPUS = CorpusDefinition(
    options_type=BaseCorpusOptions, list_utterances=list_base_corpus, ingest=ingest_base_corpus
)
