"""The outputs of the stages before `dataset`, joined by each utterance's key."""

import json
from collections import Counter
from pathlib import Path

import pandas as pd

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.dataset.timing import TokenTiming, compute_token_timing, insert_pause_commas
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.tokens import TokenSequence, tokenize_without_marks, tokenize_words
from voiceloop.text.words import PronouncedWord, deserialize_words
from voiceloop.voicefile.config import FeatureConfig


class DatasetSources:
    """The inputs of `build_dataset`. Each method takes the `key` of an utterance, or several.

    Args:
        corpus: The output of the `download` stage.
        phones_path: The table that `phonemize_corpus` wrote.
        alignment_directory: An aligner's output.
        feature_directory: The output of `extract_features`.
        language: The espeak code of the speakers who have none of their own.
    """

    def __init__(
        self,
        corpus: StoredCorpus,
        phones_path: Path,
        alignment_directory: Path,
        feature_directory: Path,
        language: str,
    ) -> None:
        self.table = corpus.table.join(pd.read_parquet(phones_path))
        self.table["language"] = corpus.get_languages(language)
        if (scores_path := alignment_directory / "scores.parquet").exists():
            self.table = self.table.join(pd.read_parquet(scores_path))
        self.rejects, self.language = corpus.rejects, language
        self.times = ShardedArrayStore(alignment_directory / "times")
        self.frames = ShardedArrayStore(feature_directory)
        self.features = FeatureConfig(
            **json.loads((feature_directory / "config.json").read_bytes())
        )
        self.hop_ms = self.features.hop_ms
        self.frontend = "festival" if corpus.has_precomputed_features else "espeak"

    def get_words(self, key: str) -> list[PronouncedWord]:
        """Return the words of the utterance `key`."""
        return deserialize_words(self.table.words[key])

    def compute_timing(self, key: str) -> TokenTiming:
        """Return the trimming and the token times of the utterance `key`."""
        phone_times, frame_count = self.times[key], self.frames.get_length(key)
        if self.frontend == "festival":  # already trimmed, with its pauses among the phones
            return TokenTiming(slice(0, frame_count), [], phone_times[:, 1])
        return compute_token_timing(self.get_words(key), phone_times, frame_count, self.hop_ms)

    def compute_tokens(
        self, key: str, inventory: PhoneInventory, timing: TokenTiming
    ) -> TokenSequence:
        """Tokenize the utterance `key` with `inventory`, and with the pauses of `timing`."""
        if self.frontend == "festival":
            return tokenize_without_marks(self.get_words(key), inventory)
        words = insert_pause_commas(self.get_words(key), self.times[key])
        return tokenize_words(words, inventory, timing.pauses)

    def count_phones(self, keys: pd.Index) -> Counter[str]:
        """Count the phones of the utterances `keys`, without their stress."""
        words = (word for key in keys for word in self.get_words(key))
        return Counter(phone for word in words for phone in word.unstressed_phones)

    def build_inventory(self, keys: pd.Index) -> PhoneInventory:
        """Return the inventory of the phones that occur in the utterances `keys`."""
        return PhoneInventory([PAUSE, *sorted(self.count_phones(keys).keys() - {PAUSE})])
