"""The text front end: written text to pronounced words, for both training and synthesis."""

from collections.abc import Callable, Iterator, Sequence

from voiceloop.text import espeak
from voiceloop.text.languages import get_language
from voiceloop.text.normalize import normalize_text
from voiceloop.text.sentences import split_sentences
from voiceloop.text.terms import SpokenTerm, extract_span_terms, parse_terms
from voiceloop.text.words import PronouncedWord

__all__ = [
    "ClausePronouncer",
    "SpokenTerm",
    "normalize_sentences",
    "parse_terms",
    "phonemize_text",
    "pronounce_terms",
]

ClausePronouncer = Callable[[Sequence[str], str], list[tuple[str, ...]]]

_MAX_CLAUSE_WORDS = 40  # espeak splits longer input at an arbitrary word


def phonemize_text(
    text: str, language: str, pronounce: ClausePronouncer = espeak.pronounce_clause
) -> list[PronouncedWord]:
    """Return the words of `text` that have phones. See `pronounce_terms` for the arguments."""
    return [
        word
        for terms in normalize_sentences(text, language)
        for word in pronounce_terms(terms, language, pronounce)
        if word.phones
    ]


def normalize_sentences(text: str, language: str) -> Iterator[list[SpokenTerm]]:
    """Yield the normalized terms of each sentence of `text`, in the espeak code `language`."""
    for sentence in split_sentences([text], language):
        spans = normalize_text(sentence.text, language)
        yield [term for span in spans for term in extract_span_terms(span)]


def pronounce_terms(
    terms: Sequence[SpokenTerm],
    language: str,
    pronounce: ClausePronouncer = espeak.pronounce_clause,
) -> list[PronouncedWord]:
    """Return one word for each term. The word of a silent term has no phones.

    Args:
        terms: The terms of one sentence. The last ends a clause, with a full stop by default.
        language: An espeak language code.
        pronounce: Gives the phones of a clause's words. Homographs are resolved only for espeak.
    """
    if pronounce is espeak.pronounce_clause:
        terms = get_language(language).resolve_homographs(terms)
    words: list[PronouncedWord] = []
    for end, last_term in enumerate(terms, 1):
        punctuation = last_term.punctuation or ("." if end == len(terms) else "")
        if punctuation or end - len(words) == _MAX_CLAUSE_WORDS:
            clause = terms[len(words) : end]
            pronunciations = pronounce([term.text for term in clause], language)
            for term, phones in zip(clause, pronunciations, strict=True):
                word_punctuation = punctuation if len(words) == end - 1 else ""
                words.append(PronouncedWord(term.text, term.phones or phones, word_punctuation))
    return words
