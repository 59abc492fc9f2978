"""Turning script entries into pronounced utterances, each of which can be rendered alone."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.language_selection import LanguageSelector
from voiceloop.synthesis.script import MarkAnchor, ScriptBuilder, ScriptEntry, split_utterances
from voiceloop.text.frontend import ClausePronouncer, pronounce_terms
from voiceloop.text.words import PronouncedWord

BufferPrimer = Callable[[tuple[float, ...]], np.ndarray | None]  # from speaker weights

_MAX_LISTED_ITEMS = 20  # left-out characters in a message
_EMPTY_TEXT_SILENCE_SECONDS = 0.25


class LeftOutWarning(UserWarning):
    """Part of a text was not spoken. `Speech.left_out` lists the same items."""


class NothingToSpeakError(VoiceLoopError):
    """A text has no word that the voice can say."""


@dataclass(frozen=True)
class PlannedUtterance:
    """Everything that rendering one piece of speech needs. It can be pickled."""

    words: list[PronouncedWord]
    entries: list[ScriptEntry]  # one for each word
    padding_seconds: tuple[float, float] = 0, 0  # silence before and after it
    initial_buffer: np.ndarray | None = None  # the acoustic model's first state
    left_out: list[str] = field(default_factory=list)
    language: str | None = None  # the espeak code of most words; None is the speaker's own

    @property
    def time_range(self) -> tuple[float, float] | None:
        """The start and end of its subtitle in seconds, if it is part of one."""
        return self.entries[0].time_range if self.entries else None


def make_silent_utterance(left_out: Iterable[str] = ()) -> PlannedUtterance:
    """Make the short silence that stands for a text without words, and reports `left_out`."""
    return PlannedUtterance([], [], (_EMPTY_TEXT_SILENCE_SECONDS, 0), left_out=list(left_out))


def plan_utterances(
    builder: ScriptBuilder,
    entries: Iterable[ScriptEntry],
    *,
    language: str,
    leading_seconds: float,
    get_pronouncer: Callable[[str], ClausePronouncer],
    prime_buffer: BufferPrimer,
    silent_without_words: bool,
) -> Iterator[PlannedUtterance]:
    """Yield the utterances of `entries`. A last one without words may report left-out text.

    Args:
        builder: The source of `entries`, which collects the left-out characters as it reads.
        entries: The words, with their styles and pauses.
        language: The espeak code that an error advises.
        leading_seconds: The silence before the first word.
        get_pronouncer: Gives the voice's grapheme-to-phoneme front end for a language.
        prime_buffer: Gives each utterance's initial buffer.
        silent_without_words: Yield a silence for a text without letters or digits. Otherwise
            that raises `NothingToSpeakError`.
    """
    all_left_out: dict[str, None] = {}

    def take_left_out() -> list[str]:
        items = list(builder.left_out)
        all_left_out.update(builder.left_out)
        builder.left_out.clear()
        return items

    has_words = False
    pending_anchors: list[MarkAnchor] = []  # those of a word without phones move to the next
    for group in split_utterances(entries):
        words, spoken_entries = [], []
        pronounced, main_language = _pronounce_entries(group, builder.selector, get_pronouncer)
        for word, entry in zip(pronounced, group, strict=True):
            if word.phones:
                entry.anchors, pending_anchors = pending_anchors + entry.anchors, []
                words.append(word)
                spoken_entries.append(entry)
            else:
                pending_anchors += [
                    MarkAnchor(anchor.name, is_chapter=anchor.is_chapter)
                    for anchor in entry.anchors
                ]
        if words:
            has_words, last_entry = True, group[-1]
            # An implicit pause opens the next piece, so that none trails after the last.
            pause_seconds = last_entry.pause_seconds or 0
            trailing_seconds = pause_seconds if last_entry.is_explicit_pause else 0
            yield PlannedUtterance(
                words,
                spoken_entries,
                padding_seconds=(leading_seconds, trailing_seconds),
                initial_buffer=prime_buffer(last_entry.style.speaker_weights),
                left_out=take_left_out(),
                language=main_language,
            )
            leading_seconds = (pause_seconds - trailing_seconds) / last_entry.style.rate
    trailing_left_out, listing = take_left_out(), _format_items(all_left_out)
    if not has_words:
        if silent_without_words and not any(map(_is_word_character, all_left_out)):
            yield make_silent_utterance(trailing_left_out)
            return
        cause = f"this voice cannot say {listing}" if all_left_out else "it has no words"
        raise NothingToSpeakError(
            f"nothing to speak in the text, as {cause}: give words in {language}"
        )
    if trailing_left_out:
        yield PlannedUtterance([], [], left_out=trailing_left_out)
    if all_left_out:
        message = f"left out what this voice cannot say: {listing}"
        warnings.warn(message, LeftOutWarning, stacklevel=2)


def _pronounce_entries(
    entries: list[ScriptEntry],
    selector: LanguageSelector,
    get_pronouncer: Callable[[str], ClausePronouncer],
) -> tuple[list[PronouncedWord], str]:
    """Return a word for each of one utterance's `entries`, and the language of most of them."""
    words: list[PronouncedWord] = []
    word_counts: Counter[str] = Counter()
    for language, run in groupby(entries, lambda entry: selector.get_spoken_language(entry.style)):
        run_entries = list(run)
        if words:  # `pronounce_terms` ended the previous run with a full stop
            words[-1] = replace(words[-1], punctuation=entries[len(words) - 1].term.punctuation)
        terms = [entry.term for entry in run_entries]
        words += pronounce_terms(terms, language, get_pronouncer(language))
        word_counts[language] += len(terms)
        selector.warn_of_foreign_language(run_entries[0].style)
    return words, word_counts.most_common(1)[0][0]


def _is_word_character(item: str) -> bool:
    """Return whether the left-out `item` is a letter or a digit, not a symbol or SSML."""
    return len(item) == 1 and item.isalnum()


def _format_items(items: Collection[str]) -> str:
    listing = " ".join(map(repr, list(items)[:_MAX_LISTED_ITEMS]))
    return f"{listing} and more" if len(items) > _MAX_LISTED_ITEMS else listing
