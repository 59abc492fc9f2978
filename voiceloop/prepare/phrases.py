"""Transcribed phrases, and grouping them into clips of about a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from voiceloop.audio.decoder import TimeSpan

_MAX_GROUP_SECONDS = 12.0
_MIN_SENTENCE_SECONDS = 2.0
_MAX_GAP_SECONDS = 0.5  # between phrases' margins, so a pause of about a second
_SENTENCE_ENDS = tuple(".?!…。؟।")


@dataclass(frozen=True)
class TranscribedPhrase:
    """The speech between two pauses."""

    span: TimeSpan
    text: str
    token_count: int
    log_probability: float  # the sum over its tokens

    @property
    def seconds(self) -> float:
        return self.span[1] - self.span[0]


@dataclass(frozen=True)
class ClipSegment:
    """A span of a recording. With a `reason` it is rejected, and `text` is Whisper's."""

    span: TimeSpan
    text: str
    reason: str = ""


type PhraseGroup = Sequence[TranscribedPhrase]


def join_phrases(group: PhraseGroup, reason: str = "") -> ClipSegment:
    """Return one segment that covers `group`, rejected for any `reason`."""
    text = " ".join(phrase.text for phrase in group if phrase.text)
    return ClipSegment((group[0].span[0], group[-1].span[1]), text, reason)


def group_sentences(phrases: PhraseGroup) -> Iterator[PhraseGroup]:
    """Group `phrases`. A group ends at a long pause, or with a sentence that is not very short."""
    group: list[TranscribedPhrase] = []
    for phrase in phrases:
        if group and (
            _measure_gap(group[-1], phrase) > _MAX_GAP_SECONDS
            or (_is_sentence_end(group[-1]) and _measure_duration(group) > _MIN_SENTENCE_SECONDS)
        ):
            yield from _split_long_group(group)
            group = []
        group.append(phrase)
    if group:
        yield from _split_long_group(group)


def bisect_group(group: PhraseGroup) -> tuple[PhraseGroup, PhraseGroup]:
    """Split `group` at its best pause: a long one, after punctuation, and near the middle."""

    def score_pause(before: TranscribedPhrase, after: TranscribedPhrase) -> float:
        shorter_seconds = min(before.span[1] - group[0].span[0], group[-1].span[1] - after.span[0])
        has_punctuation = not before.text[-1:].isalnum()
        balance = shorter_seconds / _measure_duration(group)
        return _measure_gap(before, after) + 0.3 * has_punctuation + balance

    scores = [score_pause(*pair) for pair in pairwise(group)]
    split_index = scores.index(max(scores)) + 1
    return group[:split_index], group[split_index:]


def _split_long_group(group: PhraseGroup) -> Iterator[PhraseGroup]:
    if len(group) == 1 or _measure_duration(group) <= _MAX_GROUP_SECONDS:
        yield group
    else:
        for half in bisect_group(group):
            yield from _split_long_group(half)


def _is_sentence_end(phrase: TranscribedPhrase) -> bool:
    return phrase.text.rstrip("\"'”»)").endswith(_SENTENCE_ENDS)


def _measure_gap(before: TranscribedPhrase, after: TranscribedPhrase) -> float:
    return after.span[0] - before.span[1]


def _measure_duration(group: PhraseGroup) -> float:
    return group[-1].span[1] - group[0].span[0]
