import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop import VoiceLoopError
from voiceloop.evaluation.sentence_list import (
    DEFAULT_SENTENCES_PATH,
    MAX_FILE_BYTES,
    read_sentences,
)

TEXTS = ["Text, call or write.", "The café has 1,000 seats; all are free.", 'He said "no".']
PROSE = st.builds(
    lambda words, mark: "Go" + "".join(f"{comma} {prefix}d" for comma, prefix in words) + mark,
    st.lists(
        st.tuples(st.sampled_from(["", ","]), st.text('abc"', max_size=2)), min_size=1, max_size=4
    ),
    st.sampled_from(".?"),
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_file_is_read_in_common_encodings(encoding, tmp_path):
    (path := tmp_path / "a.txt").write_bytes(("\r\n\r\n".join(TEXTS) + " ").encode(encoding))
    assert read_sentences(path) == dict(zip([1, 3, 5], TEXTS, strict=True))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "rows",
    [
        [[text] for text in TEXTS],
        [["My tests"], [], ["Sentence", ""], *([text, ""] for text in TEXTS), ["", ""]],
        [["My tests"], ["No.", "Text", "Added by"], *([1, text, "me"] for text in TEXTS)],
    ],
)
def test_spreadsheet_export_is_read(rows, delimiter, tmp_path):
    path = tmp_path / "a.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert list(read_sentences(path).values()) == TEXTS


@given(st.lists(PROSE, min_size=1, max_size=4))
def test_prose_round_trips_through_csv_column(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "prose.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([text] for text in texts)
    assert list(read_sentences(path).values()) == texts


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b"", "no sentences"),
        ("a.txt", b"\xef\xbb\xbf\r\n \r\n", "no sentences"),
        ("a.csv", b"id,text\n,\n", "no sentences"),
        ("a.csv", b"001,Hello there.", "line 1 .* several columns"),
        ("a.csv", b"1,200 people came.\n2,Hello.", "several columns"),
        ("a.txt", b"Hello.\n001|Hello there.", "line 2 .* several columns"),
        ("a.xlsx", b"PK\3\4\0\0", "not plain text"),
        pytest.param("a.txt", b"a" * (MAX_FILE_BYTES + 1), "fewer sentences", id="long"),
    ],
)
def test_invalid_file_is_rejected(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(VoiceLoopError, match=message):
        read_sentences(tmp_path / name)


def test_default_sentences_are_not_in_demo_corpus(sentences):
    default_sentences = set(read_sentences(DEFAULT_SENTENCES_PATH).values())
    assert len(default_sentences) == 30 and not default_sentences & set(sentences)
