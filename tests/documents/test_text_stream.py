import os
import pty

import pytest

from voiceloop.documents.text_stream import FLUSH, read_text_stream
from voiceloop.runtime.errors import VoiceLoopError


def format_chunks(chunks):
    return "".join("|" if chunk is FLUSH else chunk for chunk in chunks)


@pytest.mark.parametrize(
    "open_channel", [os.pipe, lambda: pty.openpty()[::-1]], ids=["pipe", "terminal"]
)
def test_finished_line_is_flushed_without_waiting(open_channel):
    read_descriptor, write_descriptor = open_channel()
    chunks = read_text_stream(read_descriptor, "it")
    for line in "Hello there.\n", "OK button\n":
        os.write(write_descriptor, line.encode())
        assert format_chunks([next(chunks), next(chunks)]) == f"{line}|"
    os.close(read_descriptor), os.close(write_descriptor)


def test_wrapped_prose_is_not_cut_at_its_line_ends(tmp_path):
    text = "é and so on and on and on\n" * 500 + "sixteen bytes..\n" * 1000
    for padding in 0, 4:  # a read ends within a character, or with a line
        (tmp_path / "a").write_text(" " * padding + text)
        with (tmp_path / "a").open() as file:
            assert format_chunks(read_text_stream(file.fileno(), "it")) == " " * padding + text


@pytest.mark.parametrize("data", [b"caf\xe9 au", b"caf\xc3", "Hi".encode("utf-16-le")])
def test_other_encodings_are_refused_with_advice(data, tmp_path):
    (tmp_path / "a").write_bytes(data)
    with (
        (tmp_path / "a").open() as file,
        pytest.raises(VoiceLoopError, match="give that to --file"),
    ):
        list(read_text_stream(file.fileno(), "it"))
