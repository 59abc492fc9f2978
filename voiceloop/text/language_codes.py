"""Language tags as users and hosts write them, espeak's codes, and ISO 639 codes."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text import espeak
from voiceloop.text.languages import get_primary_code
from voiceloop.text.rules import parse_table, parse_word_set

_ISO_CODES = parse_table("cmn=zh, nb=no")
_PRIMARY_ALIASES = parse_table("zh=cmn, no=nb, nn=nb, iw=he, in=id")
_DEFAULT_VARIANTS = parse_table("en=en-us, fr=fr-fr, chr=chr-US-Qaaa-x-west")
# The regions whose nearest variant is neither named after them nor the language's default.
_REGIONS_BY_VARIANT = {
    "en-gb": parse_word_set("gb uk au nz ie za in sg hk ke ng tz gh mt"),
    "es-419": parse_word_set("419 ar bo cl co cr cu do ec gt hn mx ni pa pe pr py sv us uy ve"),
}
_CANTONESE_TAG = re.compile(r"zh(?:-hant)?-(?:hk|mo|yue)\b")


def resolve_language(tag: str, preferred_codes: Sequence[str] = ()) -> str:
    """Return the espeak code for a BCP 47 tag or a POSIX locale name, in any case.

    Args:
        tag: Such as `de`, `de_AT`, `en-GB` or `pt-BR`. A region that espeak lacks gives the
            nearest variant.
        preferred_codes: The espeak codes of a voice, most preferred first. They choose the variant
            for a `tag` without a region: `en` is `en-gb` for a British speaker.

    Raises:
        VoiceLoopError: espeak has no such language.
    """
    code = re.split("[.@]", tag.strip().lower().replace("_", "-"))[0]
    if code in preferred_codes:
        return code
    primary_code, *subtags = ("yue" if _CANTONESE_TAG.match(code) else code).split("-")
    primary_code = _PRIMARY_ALIASES.get(primary_code, primary_code)
    voice_variants = [
        variant for variant in preferred_codes if get_primary_code(variant) == primary_code
    ]
    if voice_variants and not subtags:
        return voice_variants[0]
    candidates = [
        code,
        *(f"{primary_code}-{subtag}" for subtag in subtags),
        *(
            variant
            for variant, regions in _REGIONS_BY_VARIANT.items()
            if get_primary_code(variant) == primary_code and regions.intersection(subtags)
        ),
        to_espeak_code(primary_code).lower(),
    ]
    known_codes = {known_code.lower(): known_code for known_code in espeak.list_languages()}
    for candidate in candidates:
        if candidate in known_codes:
            return known_codes[candidate]
    raise _make_unknown_language_error(tag)


def get_language_name(code: str) -> str:
    """Return the English name of the espeak `code`, such as `Portuguese (Brazil)`."""
    return espeak.list_languages().get(code, code)


def to_iso_code(espeak_code: str) -> str:
    """Return the ISO 639 code of `espeak_code`, without any region, as Whisper has it."""
    primary_code = get_primary_code(espeak_code)
    return _ISO_CODES.get(primary_code, primary_code)


def to_espeak_code(iso_code: str) -> str:
    """Return espeak's default code for `iso_code`, without checking that espeak has it."""
    primary_code = _PRIMARY_ALIASES.get(iso_code, iso_code)
    return _DEFAULT_VARIANTS.get(primary_code, primary_code)


def _make_unknown_language_error(tag: str) -> VoiceLoopError:
    codes_by_name = {
        name.partition(" (")[0].lower(): get_primary_code(code)
        for code, name in espeak.list_languages().items()
    }
    names = get_close_matches(tag.lower()[:40], codes_by_name, n=1, cutoff=0.8)
    advice = (
        f"for {names[0].title()}, use {codes_by_name[names[0]]}"
        if names
        else "use a code such as en-us, en-gb, de, es, fr, it, nl, pt-br or ru"
    )
    return VoiceLoopError(f"unknown language {tag[:40]!r}: {advice}")
