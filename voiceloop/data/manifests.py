"""The tables of utterances and rejected recordings that stages exchange."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from voiceloop.data.records import RejectedRecording
from voiceloop.runtime.errors import VoiceLoopError

logger = logging.getLogger(__name__)


def write_rejects(path: Path, rejects: Iterable[RejectedRecording]) -> None:
    """Write `rejects`, sorted, to the Parquet file `path`."""
    rows = sorted(map(astuple, rejects))
    pd.DataFrame(rows, columns=["id", "speaker", "reason"], dtype="str").to_parquet(path)


def read_rejects(path: Path) -> list[RejectedRecording]:
    """Read the Parquet file `path` that `write_rejects` wrote."""
    return [RejectedRecording(*row) for row in pd.read_parquet(path).itertuples(index=False)]


def write_corpus_tables(
    output_directory: Path, utterances: pd.DataFrame, rejects: Sequence[RejectedRecording]
) -> None:
    """Write `utterances`, indexed by their column `key`, and `rejects` to `output_directory`."""
    if utterances.empty:
        raise VoiceLoopError(
            f"no recording is usable ({log_rejects(rejects) or 'none found'}): "
            "see docs/corpora.md for the layouts"
        )
    utterances.set_index("key").to_parquet(output_directory / "utterances.parquet")
    write_rejects(output_directory / "rejects.parquet", rejects)


def log_rejects(rejects: Sequence[RejectedRecording]) -> str:
    """Log each of `rejects`, and return the count of each kind of reason as text."""
    for reject in rejects:
        logger.info("left out %s/%s: %s", reject.speaker, reject.id, reject.reason)
    kind_counts = Counter(reject.reason.split(":")[0] for reject in rejects)
    return ", ".join(f"{count} {kind}" for kind, count in kind_counts.most_common())
