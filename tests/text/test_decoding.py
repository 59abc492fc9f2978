import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.text.decoding import decode_text


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), max_size=20),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
)
def test_unicode_round_trips_with_bom_and_utf8_without(text, encoding):
    assert decode_text(f"\ufeff{text}".encode(encoding)) == decode_text(text.encode()) == text


def test_windows_1252_is_decoded():
    assert decode_text(b"\x93na\xefve\x94 \x80") == "“naïve” €"


@pytest.mark.parametrize("data", [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE])
def test_empty_document_decodes_without_log_message(data, caplog):
    assert (decode_text(data), caplog.text) == ("", "")
