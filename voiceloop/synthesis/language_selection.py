"""Choosing the language, and its accent, in which each part of a text is read."""

import math
import re
import warnings
from collections import defaultdict
from dataclasses import replace

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.style import LanguageChoice, SpeakingStyle
from voiceloop.text.function_words import get_function_words
from voiceloop.text.language_codes import get_language_name, resolve_language
from voiceloop.text.language_detection import detect_other_language
from voiceloop.text.languages import get_primary_code
from voiceloop.voicefile.config import VoiceConfig

SAMPLE_CHARACTERS = 2000  # of a text's start, which decide its main language

_TEMPLATE_LANGUAGE = "en"  # which word processors and web frameworks declare for any text
_CONTEXT_CHARACTERS = 1000  # the decay constant of earlier sentences' weight


class LanguageWarning(UserWarning):
    """A text is not in the speaker's or the requested language, or the voice lacks its language."""


def is_same_language(code: str, other_code: str) -> bool:
    """Return whether two espeak codes differ at most in their regions."""
    return get_primary_code(code) == get_primary_code(other_code)


def has_region(tag: str) -> bool:
    """Return whether the language `tag` names an accent, as `en-GB` does and `en` does not."""
    return "-" in tag.replace("_", "-")


class LanguageSelector:
    """Chooses the languages of one text for the voice of `config`, and warns once about each."""

    def __init__(self, config: VoiceConfig) -> None:
        self._config = config
        self._warned_messages: set[str] = set()
        # For each main language, the decayed character count of the languages read within it.
        self._recent_counts: defaultdict[str, dict[str, float]] = defaultdict(dict)

    def get_speaker_language(self, speaker_weights: tuple[float, ...]) -> str:
        """Return the language of the speaker with the largest of `speaker_weights`."""
        index = speaker_weights.index(max(speaker_weights))
        return self._config.get_speaker_language(self._config.speakers[index])

    def request_language(self, tag: str, style: SpeakingStyle) -> SpeakingStyle:
        """Return `style` in the language `tag`. Without a region, the speaker's accent stays."""
        choice = LanguageChoice(self._resolve_tag(tag, style), "request", has_region(tag))
        return replace(style, language=choice)

    def switch_speaker(self, style: SpeakingStyle, weights: tuple[float, ...]) -> SpeakingStyle:
        """Return `style` with the speaker `weights`, and their language unless one is requested."""
        language = self.get_speaker_language(weights)
        keeps_language = style.language.source == "request" or is_same_language(
            language, self.get_speaker_language(style.speaker_weights)
        )
        choice = style.language if keeps_language else LanguageChoice(language)
        return replace(style, speaker_weights=weights, language=choice)

    def choose_text_language(
        self, sample: str, style: SpeakingStyle, declared_tag: str | None = None
    ) -> SpeakingStyle:
        """Return `style` in the main language of the text that starts with `sample`.

        `declared_tag` is what the text's source claims. It is ignored if it is unknown, or if the
        text is plainly in another language or more like the speaker's. English must be confirmed
        by the text.
        """
        own_code = style.language.code
        if style.language.source == "request":
            self._warn_of_mismatch(sample, own_code)
            return style
        code = (
            self._verify_declared_tag(declared_tag, sample, style)  # detection can take a second
            or self._detect_language(sample, own_code, style)
            or own_code
        )
        if not self._recent_counts[code]:
            self._recent_counts[code][code] = min(len(sample), _CONTEXT_CHARACTERS)
        return style if code == own_code else replace(style, language=LanguageChoice(code, "text"))

    def choose_sentence_language(self, sentence: str, style: SpeakingStyle) -> SpeakingStyle:
        """Return `style` in the language of `sentence`, or else of most of the text before it."""
        main_code = style.language.code
        if style.language.source == "request":
            self._warn_of_mismatch(sentence, main_code)
            return style
        counts = self._recent_counts[main_code]
        recent_code = max(counts, key=counts.__getitem__, default=main_code)
        code = self._detect_language(sentence, recent_code, style) or recent_code
        code = main_code if is_same_language(code, main_code) else code
        for key in counts:
            counts[key] *= math.exp(-len(sentence) / _CONTEXT_CHARACTERS)
        counts[code] = counts.get(code, 0) + len(sentence)
        return style if code == main_code else replace(style, language=LanguageChoice(code, "text"))

    def get_spoken_language(self, style: SpeakingStyle) -> str:
        """Return the espeak code that pronounces `style`: its language, in its speaker's accent."""
        choice, own_code = style.language, self.get_speaker_language(style.speaker_weights)
        is_own = is_same_language(choice.code, own_code) and not choice.has_fixed_accent
        return own_code if is_own else choice.code

    def warn_of_foreign_language(self, style: SpeakingStyle) -> None:
        """Warn if the text chose the language of `style`, or if no speaker has that language."""
        code = style.language.code
        if is_same_language(code, self.get_speaker_language(style.speaker_weights)):
            return
        if style.language.source == "text":
            self._warn_once(
                f"found text in {get_language_name(code)}, and read it as such: set the language "
                "to override that"
            )
        if not any(is_same_language(code, trained) for trained in self._config.languages):
            self._warn_once(
                f"this voice has no speaker of {get_language_name(code)}, so it uses the nearest "
                "sounds that it has: fit a speaker in that language for clearer speech"
            )

    def _resolve_tag(self, tag: str, style: SpeakingStyle) -> str:
        own_code = self.get_speaker_language(style.speaker_weights)
        return resolve_language(tag, [own_code, self._config.language, *self._config.languages])

    def _verify_declared_tag(
        self, tag: str | None, sample: str, style: SpeakingStyle
    ) -> str | None:
        """Return the code of `tag`, if it is to replace the language of `style` for `sample`."""
        own_code = style.language.code
        try:
            code = self._resolve_tag(tag, style) if tag else own_code
        except VoiceLoopError:
            return None
        is_ignored = (
            is_same_language(code, own_code)
            or is_same_language(code, _TEMPLATE_LANGUAGE)
            or _has_more_function_words(sample, own_code, code)
            or detect_other_language(sample, code)
        )
        return None if is_ignored else code

    def _detect_language(self, text: str, expected_code: str, style: SpeakingStyle) -> str | None:
        code = detect_other_language(text, expected_code)
        return code and self._resolve_tag(get_primary_code(code), style)

    def _warn_of_mismatch(self, text: str, requested_code: str) -> None:
        if code := detect_other_language(text, requested_code):
            self._warn_once(
                f"found text in {get_language_name(code)}, but read it as {requested_code}, as "
                f"requested: set the language to {code} if that is wrong"
            )

    def _warn_once(self, message: str) -> None:
        if message not in self._warned_messages:
            self._warned_messages.add(message)
            warnings.warn(message, LanguageWarning, stacklevel=2)


def _has_more_function_words(text: str, code: str, other_code: str) -> bool:
    """Return whether `text` favours `code`. Without a list for `other_code`, it cannot."""
    words = re.findall(r"\w+", text[:SAMPLE_CHARACTERS].lower())
    own_words, other_words = (
        get_function_words(get_primary_code(item)) for item in (code, other_code)
    )
    return (
        bool(other_words) and sum((word in own_words) - (word in other_words) for word in words) > 0
    )
