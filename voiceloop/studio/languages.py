"""The studio's choice of language. An empty code lets a fit detect it, with English prompts."""

from functools import cache
from typing import Any

from voiceloop.studio.prompts import PROMPT_LANGUAGES, load_prompts
from voiceloop.text import espeak
from voiceloop.text.language_codes import get_language_name, to_espeak_code
from voiceloop.text.languages import get_primary_code

_ENGLISH_SAMPLE_TEXT = "Hello! This is my own voice. How does it sound?"


def load_language_prompts(language: str) -> dict[str, str]:
    """Return the prompts for the espeak code `language`, which are none for most languages."""
    return _load_prompts_once(get_primary_code(language or "en"))


def describe_languages(language: str) -> dict[str, Any]:
    """Describe for the page the chosen `language`, the alternatives, and a text to speak."""
    prompts = load_language_prompts(language)
    is_english = prompts is load_language_prompts("en")
    return {
        "language": language,
        "languages": [
            {
                "code": code,
                "name": get_language_name(code),
                "has_prompts": get_primary_code(code) in PROMPT_LANGUAGES,
            }
            for code in sorted(espeak.list_languages(), key=get_language_name)
        ],
        # The last prompt is the least likely to have been recorded.
        "sample_text": _ENGLISH_SAMPLE_TEXT if is_english else next(reversed(prompts.values()), ""),
    }


@cache
def _load_prompts_once(primary_code: str) -> dict[str, str]:
    return load_prompts(to_espeak_code(primary_code)) if primary_code in PROMPT_LANGUAGES else {}
