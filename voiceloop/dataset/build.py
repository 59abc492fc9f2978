"""Joining phones, alignments and frames into the examples that a model trains on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from voiceloop.corpora.errors import RejectedRecordingsError, TooManyRejectsError
from voiceloop.corpora.text_splits import SPLIT_NAMES, assign_splits, get_sentence_key
from voiceloop.data.manifests import log_rejects, write_rejects
from voiceloop.data.records import RejectedRecording
from voiceloop.dataset.corpus_validation import validate_transcript_pairing
from voiceloop.dataset.examples import (
    ExampleStore,
    TrainingExample,
    compute_frame_statistics,
    write_examples,
)
from voiceloop.dataset.mismatch import (
    CEPSTRAL_COEFFICIENT_COUNT,
    AlignedUtterance,
    MismatchScores,
    compute_mismatch_scores,
    find_outliers,
)
from voiceloop.dataset.sources import DatasetSources
from voiceloop.dataset.utterances import UTTERANCES_FILE_NAME
from voiceloop.features.registry import create_feature_extractor
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.progress import track_progress
from voiceloop.text.inventory import PhoneInventory
from voiceloop.text.tokens import MARK_COUNT
from voiceloop.voicefile.config import VoiceConfig

logger = logging.getLogger(__name__)

_MAX_SUSPECT_COUNT = 10
_MIN_NEW_PHONE_COUNT = 8  # occurrences in the train split, for a phone to get its own embedding


@dataclass(frozen=True, kw_only=True)
class DatasetConfig:
    """The section `dataset` of params.

    Attributes:
        max_rejected: The largest fraction of the recordings that may be left out.
        mismatch_limit: Rejects an utterance whose mismatch score is this many times the median.
        ctc_margin: With the CTC aligner, rejects one whose loss is this far above the median.
    """

    max_rejected: float = 0.2
    mismatch_limit: float = 2.0
    ctc_margin: float = 13.0

    def __post_init__(self) -> None:
        if not 0 <= self.max_rejected <= 1 or self.mismatch_limit <= 1 or self.ctc_margin <= 0:
            raise ValueError(
                "max_rejected must be from 0 to 1, mismatch_limit above 1 and ctc_margin above 0"
            )


def build_dataset(
    sources: DatasetSources,
    output_directory: Path,
    dataset_config: DatasetConfig,
    base_config: VoiceConfig | None = None,
    *,
    continue_base: bool = False,
) -> None:
    """Select the usable utterances, and write them as disjoint splits.

    Args:
        sources: The outputs of the earlier stages.
        output_directory: Receives a directory for each split, `config.json`, and tables of the
            utterances and the rejects.
        dataset_config: The limits for rejecting utterances.
        base_config: That of a voice to extend. The dataset takes its statistics, and appends to
            its speakers and phones.
        continue_base: Whether a speaker of the corpus may be one of the base's, at the same index.

    Raises:
        RejectedRecordingsError: Too many recordings were left out.
    """
    if base_config and base_config.frontend != sources.frontend:
        raise VoiceLoopError("this corpus has no audio to fit a voice to: set base to null")
    table, rejects = _select_utterances(sources, dataset_config)
    base_speakers = base_config.speakers if base_config else []
    if not continue_base and (name_conflicts := set(base_speakers) & set(table.speaker)):
        raise VoiceLoopError(
            f"the name {min(name_conflicts)!r} is taken in the base voice: choose another"
        )
    languages = {
        name: base_config.get_speaker_language(name) for name in base_speakers if base_config
    }
    languages |= dict(zip(table.speaker, table.language, strict=True))
    speaker_indices = {speaker: index for index, speaker in enumerate(languages)}
    inventory = _build_inventory(sources, table[table.split == "train"], base_config)

    def iter_examples(split: str) -> Iterator[TrainingExample]:
        for key in track_progress(table.index[table.split == split], f"Writing {split}"):
            timing = sources.compute_timing(key)
            yield TrainingExample(
                speaker_index=speaker_indices[table.speaker[key]],
                tokens=sources.compute_tokens(key, inventory, timing).ids.astype(np.int16),
                token_end_seconds=timing.token_end_seconds,
                frames=sources.frames[key][timing.frame_slice],
                key=key,
            )

    for split in SPLIT_NAMES:
        write_examples(output_directory / split, iter_examples(split))
    voice_config = base_config or _create_voice_config(sources, output_directory / "train")
    is_monolingual = set(languages.values()) == {voice_config.language}
    replace(
        voice_config,
        phones=list(inventory.phones),
        speakers=list(languages),
        speaker_languages=[] if is_monolingual else list(languages.values()),
    ).write(output_directory)
    table["first_frame"] = [sources.compute_timing(key).frame_slice.start for key in table.index]
    table.to_parquet(output_directory / UTTERANCES_FILE_NAME)
    write_rejects(output_directory / "rejects.parquet", rejects)


def _build_inventory(
    sources: DatasetSources, train_rows: pd.DataFrame, base_config: VoiceConfig | None
) -> PhoneInventory:
    """Return the phones of `train_rows`, or those of `base_config` and any frequent new ones.

    Only a language that the base lacks adds phones. Any other phone maps to its nearest.
    """
    if not base_config:
        return sources.build_inventory(train_rows.index)
    counts = sources.count_phones(
        train_rows.index[~train_rows.language.isin(base_config.languages)]
    )
    frequent_phones = {phone for phone, count in counts.items() if count >= _MIN_NEW_PHONE_COUNT}
    return PhoneInventory([*base_config.phones, *sorted(frequent_phones - {*base_config.phones})])


def _create_voice_config(sources: DatasetSources, train_directory: Path) -> VoiceConfig:
    """Create a config with the statistics of `train_directory`, and no phones or speakers yet."""
    train = ExampleStore(train_directory)
    mean, deviation = compute_frame_statistics(train[row].frames for row in range(len(train)))
    return VoiceConfig(
        language=sources.language,
        features=sources.features,
        phones=[],
        marks=MARK_COUNT,
        speakers=[],
        mean=mean,
        deviation=deviation,
        frontend=sources.frontend,
    )


def _select_utterances(
    sources: DatasetSources, config: DatasetConfig
) -> tuple[pd.DataFrame, list[RejectedRecording]]:
    """Return the usable rows with their splits, and the rejects of this and all earlier stages."""
    table, agreement = _find_rejection_reasons(sources, config)
    _validate_pairing(sources, table, agreement)
    rejects = sources.rejects + _list_rejects(table)
    total_count = len(table) + len(sources.rejects)
    reason_counts = log_rejects(rejects)
    summary = f"{len(rejects)} of {total_count} recordings were left out ({reason_counts})"
    if len(rejects) == total_count:
        raise RejectedRecordingsError(summary, rejects)
    if len(rejects) > config.max_rejected * total_count:
        raise TooManyRejectsError(summary, rejects)
    if rejects:
        logger.info("Left out %s.", reason_counts)
    table = table[table.reason == ""].drop(columns=["reason", "digest"])
    sentences = [get_sentence_key(sources.get_words(key)) for key in table.index]
    with _attach_rejects(rejects):
        table["split"] = assign_splits(sentences, list(table.speaker))
        if set(table.split) != set(SPLIT_NAMES):
            raise VoiceLoopError("too few recordings to hold some out: add more for each speaker")
    return table, rejects


def _find_rejection_reasons(
    sources: DatasetSources, config: DatasetConfig
) -> tuple[pd.DataFrame, float]:
    """Return the table of `sources` with `mismatch` and `reason`, and the corpus's agreement.

    A usable row has an empty `reason`, and an unaligned row has no `mismatch`.
    """
    table = sources.table.assign(reason="", mismatch=np.nan)
    table.loc[table.index.map(sources.times.get_length) == 0, "reason"] = (
        "failed alignment: the transcript may not be what was said"
    )
    table.loc[table.words == "", "reason"] = "no text: nothing in the transcript can be spoken"
    aligned_keys = table.index[table.reason == ""]
    agreement = 0.0
    if len(aligned_keys):
        speaker_indices = pd.factorize(table.speaker[aligned_keys])[0]
        scores, agreement = _score_transcripts(sources, aligned_keys, speaker_indices)
        table.loc[aligned_keys, "mismatch"] = scores
        is_mismatched = find_outliers(scores, speaker_indices, config.mismatch_limit)
        if "ctc_loss" in table:
            losses = table.ctc_loss[aligned_keys].to_numpy()
            is_mismatched |= losses > np.median(losses) + config.ctc_margin
        table.loc[aligned_keys[is_mismatched], "reason"] = "transcript does not match its audio"
    return table, agreement


def _validate_pairing(sources: DatasetSources, table: pd.DataFrame, agreement: float) -> None:
    """Raise if the transcripts in `table` are wrong as a whole, naming the worst of them."""
    transcribed = table[table.words != ""]
    if transcribed.empty:
        return
    lengths = transcribed.assign(
        phone_count=[
            sum(len(word.phones) for word in sources.get_words(key)) for key in transcribed.index
        ],
        aligned=transcribed.mismatch.notna(),
    )
    suspects = table[table.reason == ""].nlargest(_MAX_SUSPECT_COUNT, "mismatch")
    suspects = suspects.assign(reason="transcript may not match its audio")
    with _attach_rejects(_list_rejects(suspects) + _list_rejects(table) + sources.rejects):
        validate_transcript_pairing(lengths, agreement, " or ".join(lengths.language.unique()))


def _list_rejects(table: pd.DataFrame) -> list[RejectedRecording]:
    rows = table.loc[table.reason != "", ["id", "speaker", "reason"]]
    return [RejectedRecording(*row) for row in rows.itertuples(index=False)]


@contextmanager
def _attach_rejects(rejects: list[RejectedRecording]) -> Iterator[None]:
    """Give an error that the block raises the `rejects` that may have caused it."""
    try:
        yield
    except VoiceLoopError as error:
        raise RejectedRecordingsError(str(error), rejects) from None


def _score_transcripts(
    sources: DatasetSources, keys: pd.Index, speaker_indices: np.ndarray
) -> MismatchScores:
    inventory = sources.build_inventory(keys)
    extractor = create_feature_extractor(sources.features)
    cepstral_basis = extractor.get_cepstral_basis(CEPSTRAL_COEFFICIENT_COUNT)

    def iter_utterances() -> Iterator[AlignedUtterance]:
        tracked_keys = track_progress(keys, "Checking transcripts")
        for key, speaker_index in zip(tracked_keys, speaker_indices, strict=True):
            phones = [phone for word in sources.get_words(key) for phone in word.unstressed_phones]
            yield AlignedUtterance(
                cepstra=sources.frames[key] @ cepstral_basis,
                phone_ids=np.array([inventory.get_phone_id(phone) for phone in phones]),
                frame_spans=np.rint(sources.times[key] * 1000 / sources.hop_ms).astype(int),
                speaker_index=speaker_index,
            )

    return compute_mismatch_scores(iter_utterances, len(inventory.phones))
