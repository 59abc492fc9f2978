import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.documents.text_stream import FLUSH
from voiceloop.server.streaming_text import StreamingText


@given(st.lists(st.text(" .!\n*a1B😊", max_size=5)))
def test_text_without_pauses_is_unchanged(chunks):
    text = StreamingText("en-us")
    for chunk in chunks:
        text.add_chunk(chunk)
    text.close()
    output_chunks = list(text)
    assert "".join(output_chunks) == "".join(chunks)
    assert not any(chunk is FLUSH for chunk in output_chunks)


@pytest.mark.parametrize("tail", ["One moment.", "Is it on? ", 'He said "no."', "It is 21. "])
def test_sentence_end_is_detected(tail):
    assert StreamingText("en-us")._is_sentence_end(tail)


@pytest.mark.parametrize("tail", ["", "It is 21.", "Ask Mr.", "Well,", "One mo"])
def test_incomplete_sentence_is_not_flushed(tail):
    assert not StreamingText("en-us")._is_sentence_end(tail)
