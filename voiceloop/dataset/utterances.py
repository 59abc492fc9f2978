"""A dataset's table of utterances."""

from pathlib import Path

import pandas as pd

from voiceloop.data.records import TRAINING_ONLY_PREFIX

UTTERANCES_FILE_NAME = "utterances.parquet"


def read_utterances(dataset_directory: Path) -> pd.DataFrame:
    """Read the table in `dataset_directory`: the corpus's, with `words`, `split`, `first_frame`."""
    return pd.read_parquet(dataset_directory / UTTERANCES_FILE_NAME)


def exclude_training_only(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table` whose speakers are in the voice."""
    return table.loc[[not speaker.startswith(TRAINING_ONLY_PREFIX) for speaker in table.speaker]]


def select_first_seconds(table: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Return each speaker's first rows of `table`, until their duration reaches `seconds`."""
    return table[table.groupby("speaker").seconds.cumsum() - table.seconds < seconds]


def sample_training_keys(table: pd.DataFrame, seconds: float) -> dict[str, list[str]]:
    """Return the keys of a fixed sample of `seconds` of each speaker's train split in `table`."""
    shuffled = table[table.split == "train"].sample(frac=1, random_state=0)
    groups = select_first_seconds(shuffled, seconds).groupby("speaker")
    return {str(speaker): list(rows.index) for speaker, rows in groups}
