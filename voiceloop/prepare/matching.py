"""Matching transcribed phrases with a script, which the reader may skip, repeat or add to."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

from rapidfuzz.distance import Levenshtein

from voiceloop.prepare.phrases import ClipSegment, PhraseGroup, bisect_group, join_phrases
from voiceloop.prepare.script import ScriptIndex, iter_spoken_tokens
from voiceloop.text.espeak import pronounce_clause
from voiceloop.text.words import STRESS_MARKS

_CANDIDATE_COUNT = 3
_MAX_BIGRAM_OCCURRENCES = 200  # a more frequent bigram is uninformative, and slow to count
_MAX_SHIFT_WORDS = 3
_MAX_CHARACTER_ERROR_RATE = 0.3
# A difference within either of these is attributed to Whisper, and not to the reader.
_MAX_MISRECOGNIZED_PHONES = 2
_MAX_MISRECOGNIZED_PHONE_RATE = 0.6
_MIN_SEARCH_WORDS = 4  # fewer match by chance, unless they follow the previous match

type WordRange = tuple[int, int]


@dataclass(frozen=True)
class _ScriptMatch:
    segment: ClipSegment
    start: int
    end: int


def match_script(
    groups: Iterable[PhraseGroup], script: ScriptIndex, language: str
) -> list[ClipSegment]:
    """Return segments for `groups`: with the text of `script` in `language`, or rejected."""
    matcher = _ScriptMatcher(script, language)
    results = [result for group in groups for result in matcher.match_group(group)]
    segments = [r.segment if isinstance(r, _ScriptMatch) else r for r in results]
    for index, (before, after) in enumerate(pairwise(results)):
        # A jump in the middle of a clause is more likely Whisper's omission than the reader's.
        if isinstance(before, _ScriptMatch) and isinstance(after, _ScriptMatch):
            for side, position in enumerate([before.end, after.start]):
                if after.start != before.end and position not in script.clause_boundaries:
                    reason = "doubtful: the words beside it in the script were not heard"
                    segments[index + side] = replace(segments[index + side], reason=reason)
    return segments


class _ScriptMatcher:
    def __init__(self, script: ScriptIndex, language: str) -> None:
        self._script, self._language = script, language
        self._next_position = 0  # the end of the previous match

    def match_group(self, group: PhraseGroup) -> Iterator[_ScriptMatch | ClipSegment]:
        segment = join_phrases(group)
        tokens = iter_spoken_tokens(segment.text, self._language)
        recognized = [word for _, words in tokens for word in words]
        word_range = self._locate_words(recognized)
        reason = "not in the script"
        if word_range:
            reason = self._describe_difference(recognized, *word_range)
        if reason and len(group) > 1:
            for half in bisect_group(group):
                yield from self.match_group(half)
            return
        if word_range:
            self._next_position = word_range[1]
        if word_range and not reason:
            text = self._script.get_written_text(*word_range)
            yield _ScriptMatch(replace(segment, text=text), *word_range)
        else:
            yield replace(segment, reason=reason)

    def _locate_words(self, recognized: list[str]) -> WordRange | None:
        script, letters = self._script, "".join(recognized)
        distances = {
            (start, end): Levenshtein.distance(letters, "".join(script.words[start:end]))
            for start, end in self._list_candidates(recognized)
        }

        def compute_cost(word_range: WordRange) -> float:
            """Return the edit distance, less a bonus for edges at which a reader would pause."""
            start, end = word_range
            is_continuation = start == self._next_position
            starts_clause = is_continuation or start in script.clause_boundaries
            ends_clause = end in script.clause_boundaries
            bonus = 2.5 * starts_clause + 1.2 * ends_clause + 0.1 * is_continuation
            return distances[word_range] - bonus

        if not distances:
            return None
        start, end = best = min(distances, key=compute_cost)
        # A caption's line may end anywhere, so the bonus must not outweigh a recognized word.
        extensions = [
            (first, last)
            for first, last in distances
            if first <= start
            and end <= last
            and (first == start or script.words[first] == recognized[0])
            and (last == end or script.words[last - 1] == recognized[-1])
        ]
        best = min([best, *extensions], key=distances.__getitem__)
        return best if distances[best] <= _MAX_CHARACTER_ERROR_RATE * len(letters) else None

    def _list_candidates(self, recognized: list[str]) -> list[WordRange]:
        votes: Counter[int] = Counter()
        for offset, bigram in enumerate(pairwise(recognized)):
            positions = self._script.bigram_positions.get(bigram, [])
            if len(recognized) >= _MIN_SEARCH_WORDS and len(positions) < _MAX_BIGRAM_OCCURRENCES:
                votes.update(position - offset for position in positions)
        starts = [self._next_position, *(start for start, _ in votes.most_common(_CANDIDATE_COUNT))]
        shifts = range(-_MAX_SHIFT_WORDS, _MAX_SHIFT_WORDS + 1)
        word_ranges = {
            (start + start_shift, start + len(recognized) + end_shift)
            for start, start_shift, end_shift in product(starts, shifts, shifts)
        }
        return sorted(
            (start, end)
            for start, end in word_ranges
            if start < end and self._script.token_boundaries >= {start, end}
        )

    def _describe_difference(self, recognized: list[str], start: int, end: int) -> str:
        """Return a reason for rejection, unless each difference sounds like the script's words."""
        written = self._script.words[start:end]
        written_index = recognized_index = 0
        for block in Levenshtein.opcodes(written, recognized).as_matching_blocks():
            expected = written[written_index : block.a]
            actual = recognized[recognized_index : block.b]
            if (expected or actual) and not self._is_misrecognition(
                expected, actual, is_first=recognized_index == 0, is_last=block.b == len(recognized)
            ):
                return f'differs from the script: "{" ".join(actual)}" for "{" ".join(expected)}"'
            written_index, recognized_index = block.a + block.size, block.b + block.size
        return ""

    def _is_misrecognition(
        self, expected: list[str], actual: list[str], *, is_first: bool, is_last: bool
    ) -> bool:
        expected_phones, actual_phones = map(self._phonemize_words, (expected, actual))
        distance = Levenshtein.distance(expected_phones, actual_phones)
        # If the match is closer without the clip's outermost word, the text lacks that word.
        shortened = [actual[1:]] * is_first + [actual[:-1]] * is_last
        if len(actual) > len(expected) and any(
            Levenshtein.distance(expected_phones, self._phonemize_words(words)) < distance
            for words in shortened
        ):
            return False
        phone_count = max(len(expected_phones), len(actual_phones))
        return distance <= max(
            _MAX_MISRECOGNIZED_PHONES, _MAX_MISRECOGNIZED_PHONE_RATE * phone_count
        )

    def _phonemize_words(self, words: list[str]) -> list[str]:
        pronunciations = pronounce_clause(words, self._language) if words else []
        return [phone.lstrip(STRESS_MARKS) for word in pronunciations for phone in word]
