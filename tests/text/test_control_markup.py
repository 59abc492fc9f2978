from itertools import chain, islice, pairwise, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.text.control_markup import strip_control_markup
from voiceloop.text.frontend import phonemize_text

FRAGMENTS = ["<think>", "</think>", "<thinking>", "</thinking>", "<", "\x1b", "[1;32m", "]8;;"]
FRAGMENTS += ["\x07", "\x1b\\", "word", ". ", "\n", " "]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>The user wants a time.</think> It is noon.", "it is noon"),
        ("<thinking>\nOne.\n\nTwo.\n</thinking>\n\nNoon.", "noon"),
        ("Wait. <think>Hmm.</think> Noon. <think>Why?</think>", "wait noon"),
        ("Fine.\n</think>\nNoon.", "fine noon"),
        ("Put <think> and </think> there.", "put think and think there"),
        ("<think> opens a block. It never closes.", "think opens a block it never closes"),
        (
            "\x1b[32mThe café opens at nine.\x1b[0m\nIt is near.",
            "the café opens at nine it is near",
        ),
        ("\x1b[38;5;196mRed\x1b(B\x1b[m \x1b[2K\x1b[?25hsky", "red sky"),
        ("\x1b]8;;https://example.org\x1b\\Link\x1b]8;;\x1b\\ \x1b]0;title\x07here", "link here"),
    ],
)
def test_control_markup_is_not_spoken(text, expected):
    assert " ".join(word.text for word in phonemize_text(text, "en-us")) == expected


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join), st.lists(st.integers(0, 60)))
def test_output_is_independent_of_chunking(text, offsets):
    chunks = [text[start:end] for start, end in pairwise([0, *sorted(offsets), None])]
    expected = "".join(strip_control_markup([text]))
    assert "".join(strip_control_markup(chunks)) == expected
    assert "".join(strip_control_markup(text)) == expected


def test_flush_marker_passes_only_outside_reasoning():
    flush_marker = "\u2029flush"
    chunks = ["<think>One.", flush_marker, "Two.</think>", "Noon.", flush_marker]
    assert list(strip_control_markup(chunks, flush_marker)) == ["Noon.", flush_marker]


def test_unclosed_block_in_infinite_stream_is_released():
    (text,) = islice(strip_control_markup(chain(["<think>"], repeat("word " * 2000))), 1)
    assert text.startswith("<think>word word")
