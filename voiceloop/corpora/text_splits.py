"""Assigning utterances to the train, validation and test splits, by a hash of their words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from voiceloop.data.records import TRAINING_ONLY_PREFIX
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.text.words import PronouncedWord

SPLIT_NAMES = ("train", "validation", "test")
_HELD_OUT_FRACTIONS = {"test": 0.05, "validation": 0.03}
# The speakers' quotas in a split sum to this. Sentences that they share make the split larger.
_MAX_HELD_OUT_QUOTA = 300


def get_sentence_key(words: Iterable[PronouncedWord]) -> str:
    """Return a key that all recordings of `words` share."""
    return " ".join(word.text.lower() or " ".join(word.phones) for word in words)


def assign_splits(sentences: Sequence[str], speakers: Sequence[str]) -> list[str]:
    """Return the split of each utterance, given its key in `sentences` and its one of `speakers`.

    All recordings of a sentence share a split. Each speaker has their fraction of the held-out
    splits, and keeps at least one sentence to train on. A training-only speaker's sentences are
    never held out.
    """
    counts_by_sentence: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, speaker in zip(sentences, speakers, strict=True):
        counts_by_sentence[sentence][speaker] += 1
    if len(counts_by_sentence) < len(SPLIT_NAMES):
        raise VoiceLoopError(
            f"only {len(counts_by_sentence)} different sentences are usable: record at least "
            f"{len(SPLIT_NAMES)}"
        )
    hash_order = sorted(counts_by_sentence, key=compute_fingerprint)
    total_counts, train_counts = Counter(speakers), Counter(speakers)
    training_only = {name for name in total_counts if name.startswith(TRAINING_ONLY_PREFIX)}
    max_per_speaker = _MAX_HELD_OUT_QUOTA / max(len(total_counts) - len(training_only), 1)
    held_out_splits = {}
    # The splits draw from opposite ends, so that a growing corpus moves few sentences between them.
    for split, candidates in ("test", hash_order[:-1]), ("validation", hash_order[::-1]):
        quotas = {
            speaker: min(_HELD_OUT_FRACTIONS[split] * count, max_per_speaker)
            for speaker, count in total_counts.items()
        }
        for sentence in candidates:
            counts = counts_by_sentence[sentence]
            is_available = sentence not in held_out_splits and all(
                train_counts[speaker] > count and speaker not in training_only
                for speaker, count in counts.items()
            )
            if is_available and any(quotas[speaker] > 0 for speaker in counts):
                held_out_splits[sentence] = split
                train_counts -= counts
                quotas |= {speaker: quotas[speaker] - count for speaker, count in counts.items()}
    return [held_out_splits.get(sentence, "train") for sentence in sentences]
