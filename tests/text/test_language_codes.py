import pytest

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text import espeak
from voiceloop.text.language_codes import get_language_name, resolve_language, to_iso_code
from voiceloop.text.rules import parse_table

CODES_BY_TAG = parse_table(
    """de=de, DE=de, de-DE=de, de_AT=de, de_DE.UTF-8=de, en=en-us, en-GB=en-gb, en_uk=en-gb,
    en-AU=en-gb, en-CA=en-us, en-Latn-GB=en-gb, fr=fr-fr, fr-CA=fr-fr, fr-BE=fr-be, pt=pt, pt-PT=pt,
    pt-BR=pt-br, nl-BE=nl, es-ES=es, es-MX=es-419, zh=cmn, zh-Hans-CN=cmn, zh-HK=yue, no=nb"""
)


@pytest.mark.parametrize(("tag", "expected"), CODES_BY_TAG.items())
def test_tag_resolves_to_espeak_code(tag, expected):
    assert resolve_language(tag) == expected


@pytest.mark.parametrize(
    ("tag", "expected"),
    [("en", "en-gb"), ("en-US", "en-us"), ("pt", "pt-br"), ("pt-PT", "pt"), ("it", "it")],
)
def test_preferences_choose_variant_only_without_region(tag, expected):
    assert resolve_language(tag, ["en-gb", "en-us", "pt-br"]) == expected


def test_every_espeak_code_resolves_to_itself():
    codes = list(espeak.list_languages())
    assert len(codes) > 100
    assert [resolve_language(code.upper()) for code in codes] == codes


@pytest.mark.parametrize("tag", ["", " ", "-", "xx", "xx-DE", "../de", "de\0", "x" * 10_000])
def test_unknown_tag_gets_short_error(tag):
    with pytest.raises(VoiceLoopError, match=r"^unknown language .{0,120}$"):
        resolve_language(tag)


def test_language_name_gets_its_code_as_advice():
    with pytest.raises(VoiceLoopError, match="for German, use de"):
        resolve_language("german")


def test_names_and_iso_codes():
    assert get_language_name("pt-br") == "Portuguese (Brazil)"
    assert [to_iso_code(code) for code in ("en-gb", "fr-fr", "cmn")] == ["en", "fr", "zh"]
