"""A user's pronunciation lexicon."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.decoding import decode_text
from voiceloop.text.espeak import split_phones
from voiceloop.text.ipa import append_s_suffix, parse_ipa
from voiceloop.text.languages import get_language
from voiceloop.text.normalize import normalize_text
from voiceloop.text.spans import NormalizedSpan
from voiceloop.text.terms import SpokenTerm, extract_span_terms, parse_terms

_SURROUNDING_PUNCTUATION = "\"'“”‘’«»()[]{},.?!;:…"
_ENTRY = re.compile(r"([^\t=,;]*)[\t=,;](.*)")


def read_lexicon(path: Path) -> dict[str, str]:
    """Read lines of a word, `=` (or a tab, comma or semicolon) and a respelling or /IPA/."""
    text = unicodedata.normalize("NFC", decode_text(path.read_bytes()))
    entries: dict[str, str] = {}
    for line_number, line in enumerate(text.splitlines(), 1):
        if not line.strip().strip(",; \t") or line.lstrip().startswith("#"):
            continue
        match = _ENTRY.fullmatch(line.strip())
        word, pronunciation = (
            part.strip().strip(',;= \t"') for part in (match.groups() if match else ("", ""))
        )
        if not word or not pronunciation:
            raise VoiceLoopError(
                f"{path} line {line_number} is {line!r}: write it as `word = sound`"
            )
        if entries.setdefault(word, pronunciation) != pronunciation:
            raise VoiceLoopError(
                f"{path} line {line_number} gives {word!r} a second sound: keep one"
            )
    return entries


class PronunciationLexicon:
    """Pronunciations that override the front end.

    Args:
        entries: The respelling or /IPA/ of each word or phrase. A lower-case key matches any case.
        language: The espeak code in which respellings are read.
    """

    def __init__(self, entries: Mapping[str, str], language: str) -> None:
        self._terms_by_word = {
            _make_lookup_key(word): _parse_pronunciation(word, pronunciation, language)
            for word, pronunciation in entries.items()
        }
        self._language = language
        self._max_phrase_length = max(map(len, map(str.split, self._terms_by_word)), default=0)

    def merge_phrases(self, spans: Iterable[NormalizedSpan]) -> Iterator[NormalizedSpan]:
        """Yield `spans`, with the longest run that matches an entry of several words as one."""
        span_list, start = list(spans), 0
        while start < len(span_list):
            merged, end = span_list[start], start + 1
            for candidate_end in range(start + 2, start + self._max_phrase_length + 1):
                run = span_list[start:candidate_end]
                written = " ".join(span.written for span in run)
                if self._find_entry(written, ""):
                    spoken = " ".join(span.spoken for span in run)
                    merged, end = NormalizedSpan(written, spoken), candidate_end
            yield merged
            start = end

    def get_terms(self, span: NormalizedSpan) -> list[SpokenTerm]:
        """Return the terms of `span`, with the lexicon's entries substituted."""
        default_terms = extract_span_terms(span)
        if not self._terms_by_word:
            return default_terms
        entry_terms = self._find_entry(
            span.written, default_terms[-1].punctuation if default_terms else ""
        )
        if entry_terms:
            return entry_terms
        # Parts of a compound, such as "Nguyen-Smith", are found by the capitals they had.
        written = {part.lower(): part for part in re.findall(r"[\w'’]+", span.written)}
        return [
            entry_term
            for term in default_terms
            for entry_term in self._find_entry(written.get(term.text, term.text), term.punctuation)
            or [term]
        ]

    def _find_entry(self, written: str, punctuation: str) -> list[SpokenTerm]:
        key = _make_lookup_key(written)
        for word in key, key.removesuffix("'s"):
            if terms := self._terms_by_word.get(word) or self._terms_by_word.get(word.lower()):
                last_term = (
                    terms[-1] if word == key else _make_possessive(terms[-1], self._language)
                )
                return [*terms[:-1], replace(last_term, punctuation=punctuation)]
        return []


def _parse_pronunciation(word: str, pronunciation: str, language: str) -> list[SpokenTerm]:
    if pronunciation.startswith("/"):
        return [SpokenTerm(word, phones=parse_ipa(pronunciation, language))]
    terms = []
    for span in normalize_text(pronunciation, language):
        if phones := get_language(language).parse_respelling(span.written):
            terms.append(SpokenTerm(span.written.lower().replace("-", ""), phones=phones))
        else:
            terms += parse_terms(span.spoken)
    if not terms:
        raise VoiceLoopError(f"{pronunciation!r}, for {word!r}, cannot be spoken: respell it")
    return terms


def _make_lookup_key(word: str) -> str:
    key = " ".join(unicodedata.normalize("NFC", word).split())
    return key.strip(_SURROUNDING_PUNCTUATION).replace("’", "'")


def _make_possessive(term: SpokenTerm, language: str) -> SpokenTerm:
    if term.phones is None:
        return SpokenTerm(f"{term.text}'s")
    suffix = " ".join(append_s_suffix(term.phones)[len(term.phones) :])
    return SpokenTerm(f"{term.text}'s", phones=term.phones + split_phones(suffix, language))
