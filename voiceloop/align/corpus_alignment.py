"""Aligning every recording of a corpus, with either aligner."""

import logging
from pathlib import Path

from voiceloop.align.batches import PhoneTimes, read_transcribed_rows, write_phone_times
from voiceloop.align.config import CtcSettings, MfaSettings
from voiceloop.align.mfa_alignment import align_with_mfa
from voiceloop.align.mfa_install import is_mfa_supported
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.text.languages import get_language

logger = logging.getLogger(__name__)

ENGLISH_MODEL_PATH = Path(__file__).parent / "english/acoustic-model.zip"


def align_corpus(
    corpus: StoredCorpus,
    phones_path: Path,
    output_directory: Path,
    language: str,
    settings: MfaSettings | CtcSettings,
    cache: ResultCache,
    fallback_settings: CtcSettings | None = None,
) -> None:
    """Write the aligner's model, and a store with times [phones, 2] for each utterance.

    An utterance that could not be aligned has no times. A corpus that has its own keeps them.

    Args:
        corpus: The recordings.
        phones_path: The table of their phones.
        output_directory: Where the model and the store `times` go.
        language: The espeak code of the speakers who have none of their own.
        settings: Their type selects the aligner.
        cache: Holds the trained model and each finished batch.
        fallback_settings: For the CTC aligner, which runs where MFA has no build.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    rows = read_transcribed_rows(corpus, phones_path)
    times: PhoneTimes
    if corpus.has_precomputed_features:
        precomputed_times = corpus.open_precomputed_store("times")
        times = {key: precomputed_times[key] for key in corpus.table.index}
    elif rows.empty:
        times = {}
    elif isinstance(settings, MfaSettings) and is_mfa_supported():
        is_small = rows.seconds.sum() < 60 * settings.pretrained_below_minutes
        use_pretrained = is_small and all(
            get_language(code).has_pretrained_aligner
            for code in corpus.get_languages(language).unique()
        )
        model = ENGLISH_MODEL_PATH.read_bytes() if use_pretrained else None
        times = align_with_mfa(rows, corpus, output_directory, model, cache)
    else:
        # This imports PyTorch and Matplotlib, which take seconds and which MFA does not need.
        from voiceloop.align.ctc_alignment import align_with_ctc

        if isinstance(settings, MfaSettings):
            logger.info("MFA has no build for this machine, so the CTC aligner is used.")
            settings = fallback_settings or CtcSettings()
        times = align_with_ctc(rows, corpus, output_directory, settings, cache)
    write_phone_times(output_directory, corpus, times)
    cache.remove_unused_entries()
