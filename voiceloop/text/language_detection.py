"""Detection of text that is plainly in another language than the chosen one.

py3langid's model takes about a second to load. So function words and scripts screen each text
first, and the model only confirms and names a language.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from voiceloop.text import espeak, unicode_scripts
from voiceloop.text.function_words import FUNCTION_WORD_LANGUAGES, get_function_words
from voiceloop.text.language_codes import to_espeak_code, to_iso_code
from voiceloop.text.rules import parse_word_set

# These are lower case inside names, so they are no evidence without other lower-case words.
_NAME_PARTICLES = parse_word_set(
    "al d da das de del della den der des di do dos du e el en et l la las le les los van von y"
)
_MAX_SAMPLE_CHARS = 2000
_MIN_WORD_COUNT = 3
_MAX_EXPECTED_WORD_SHARE = 0.08
_MIN_OTHER_SCRIPT_LETTERS = 8
_MIN_WORDS_WITHOUT_EVIDENCE = 20  # prose of this length has function words
_MIN_LOG_LIKELIHOOD_RATIO = 30
_COMMON_LANGUAGE_LOG_PRIOR = 10  # Spanish before Galician, and Russian before Bulgarian
# A whole whitespace-separated piece, which leaves out identifiers, paths and addresses.
_WORD = re.compile(
    r"""(?<!\S)[¿¡"'“‘„«(*_]{0,3}([^\W\d_]{1,40}+(?:['’-][^\W\d_]{1,40}+){0,4})"""
    r"""[,.;:?!…"'”’“»)*_]{0,5}(?!\S)"""
)


def detect_other_language(text: str, language: str) -> str | None:
    """Return the espeak code of the language that `text` is plainly in, if it is not `language`.

    The result is None for a text in `language`, and for one that is too short or too mixed to
    tell. The variants of a language count as one. Only the start of a long text is read.
    """
    text = text[:_MAX_SAMPLE_CHARS]
    expected_code = to_iso_code(language)
    words = _WORD.findall(text)
    if _is_in_other_script(text, language):
        sample = text
    elif _has_foreign_words(words, expected_code):
        sample = " ".join(words)
    else:
        return None
    scores = dict(_load_identifier().rank(sample))
    if expected_code not in scores:
        return None
    best_code = max(
        (code for code in scores if to_espeak_code(code) in espeak.list_languages()),
        key=lambda code: (
            scores[code] + _COMMON_LANGUAGE_LOG_PRIOR * (code in FUNCTION_WORD_LANGUAGES)
        ),
    )
    is_plain = scores[best_code] - scores[expected_code] >= _MIN_LOG_LIKELIHOOD_RATIO
    return to_espeak_code(best_code) if is_plain else None


def _is_in_other_script(text: str, language: str) -> bool:
    """Return whether nearly all letters of `text` are of a script that `language` does not use."""
    if text.isascii():
        return False
    letters = list(filter(str.isalpha, text))
    foreign_count = sum(not unicode_scripts.is_readable(letter, language) for letter in letters)
    return foreign_count >= max(_MIN_OTHER_SCRIPT_LETTERS, 0.8 * len(letters))


def _has_foreign_words(words: Sequence[str], expected_code: str) -> bool:
    """Return whether `words` lack the function words of `expected_code`, and suggest another."""
    lowercase_words = [
        word for word in words if len(word) > 1 and word.islower() and word not in _NAME_PARTICLES
    ]
    if len(words) < _MIN_WORD_COUNT or len(lowercase_words) < 2:
        return False
    stems = [re.split("['’]", word.lower())[0] for word in words]
    word_sets = {code: get_function_words(code) for code in FUNCTION_WORD_LANGUAGES}
    expected_words = word_sets.get(expected_code, frozenset())
    counts = Counter(code for stem in stems for code in word_sets if stem in word_sets[code])
    expected_count = counts.pop(expected_code, 0)
    other_code, other_count = (counts.most_common(1) or [("", 0)])[0]
    if not expected_words:
        return other_count >= max(2, len(words) / 5)
    if other_count > expected_count:
        # A word of both languages, such as "in" or "was", counts for neither.
        exclusive_words = expected_words - word_sets[other_code]
        exclusive_count = sum(stem in exclusive_words for stem in stems)
        return exclusive_count <= _MAX_EXPECTED_WORD_SHARE * len(words)
    if expected_count > _MAX_EXPECTED_WORD_SHARE * len(words):
        return False
    accented_count = sum(not word.replace("’", "").isascii() for word in lowercase_words)
    return len(lowercase_words) >= _MIN_WORDS_WITHOUT_EVIDENCE or (
        expected_code == "en" and accented_count >= 2
    )


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
