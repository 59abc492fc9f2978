"""Choosing the language of a fit, and for English its accent, from the recordings."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voiceloop.align.ctc import SAMPLE_RATE
from voiceloop.corpora.source_recordings import get_source_recordings
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.records import CorpusManifest
from voiceloop.fitting.accent import AMERICAN_ENGLISH, detect_english_accent
from voiceloop.pipeline.base_voice import read_base_voice
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.workspace import Workspace
from voiceloop.prepare.language_check import detect_transcript_language
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.language_selection import has_region, is_same_language
from voiceloop.text.language_codes import get_language_name, resolve_language

logger = logging.getLogger(__name__)


def choose_language(
    config: PipelineConfig, manifest: CorpusManifest, requested_language: str | None
) -> PipelineConfig:
    """Return `config` with `requested_language`, or else the language of `manifest`.

    `config.language` stays unless the transcripts or, without those, Whisper plainly show another.
    """
    assert config.base, "config.base must be set"
    dialects = [config.language, *read_base_voice(config.base).config.languages]
    if requested_language:
        return replace(config, language=resolve_language(requested_language, dialects))
    source = "the transcripts"
    detected = detect_transcript_language(manifest, config.language)
    recordings = [item for item in get_source_recordings(manifest) if not item.has_script]
    if detected is None and recordings:
        from voiceloop.prepare.spoken_language import detect_spoken_language  # loads Whisper

        source, detected = "the speech", detect_spoken_language(recordings, config.language)
    if detected is None:
        language, reason = config.language, "as in the base voice"
    else:
        language, reason = _select_detected_dialect(detected, dialects), f"detected from {source}"
    if not is_same_language(language, AMERICAN_ENGLISH):  # `choose_accent` reports English
        _log_choice(language, reason)
    return replace(config, language=language)


def choose_accent(
    config: PipelineConfig, workspace: Workspace, requested_language: str | None
) -> PipelineConfig:
    """Return `config` with the English accent of the corpus in `workspace`.

    Another language, an accent in `requested_language`, and undecided speech change nothing.
    """
    is_fixed = requested_language and has_region(requested_language)
    if is_fixed or not is_same_language(config.language, AMERICAN_ENGLISH):
        return config
    accent = detect_english_accent(_iter_clips(StoredCorpus(workspace.corpus_directory)))
    reason = "detected from the accent" if accent else "since the accent is unclear"
    _log_choice(accent or config.language, reason)
    return replace(config, language=accent or config.language)


def _select_detected_dialect(iso_code: str, dialects: list[str]) -> str:
    try:
        return resolve_language(iso_code, dialects)
    except VoiceLoopError:
        raise VoiceLoopError(
            f"the recordings seem to be in the language {iso_code!r}, which espeak cannot read: if "
            "that is wrong, name their language with --language"
        ) from None


def _iter_clips(corpus: StoredCorpus) -> Iterator[tuple[np.ndarray, str]]:
    for key, text in corpus.table.text.items():
        yield corpus.read_samples(key, SAMPLE_RATE), text


def _log_choice(language: str, reason: str) -> None:
    name = get_language_name(language)
    logger.info("Language: %s (%s), %s. --language chooses another.", name, language, reason)
