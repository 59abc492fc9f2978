import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.corpora.folder.recording_index import strip_audio_path
from voiceloop.corpora.folder.tables import read_table
from voiceloop.corpora.transcripts import UnusableTextError, has_words

LONG_TEXT, NA_TEXT = "Well, it is late; go home.", "NA"


@pytest.fixture(scope="module")
def read_rows(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "metadata.csv"

    def write_and_read(
        content, is_recording=lambda cell: strip_audio_path(cell) in ("001", "002", "003")
    ):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, is_recording)

    return write_and_read


@pytest.mark.parametrize(
    "table",
    [
        f"001|{LONG_TEXT}\n002|{NA_TEXT}",
        f"001 | {LONG_TEXT}\r002 | {NA_TEXT}\r",
        f'001\t"{LONG_TEXT}"\n002\t{NA_TEXT}\n',
        f'\ufeffID,Text\r\n001,"{LONG_TEXT}"\r\n,\r\n\r\n002,{NA_TEXT}\r\n',
        f'sep=;\nMy recordings;;\n;;\nFile name;Transcript;\n001;"{LONG_TEXT}";\n002;{NA_TEXT};\n',
        f"001,{LONG_TEXT}\n002,{NA_TEXT}\n",
        f"001, {LONG_TEXT}\n002, {NA_TEXT}\n",
        f"id;text\n001;{LONG_TEXT}\n002;{NA_TEXT}\n",
        f"{LONG_TEXT}|wavs/001.wav\n{NA_TEXT}|wavs\\002.WAV\n",
        f',path,sentence,duration\n0,001.wav,"{LONG_TEXT}",1.5\n1,002.wav,{NA_TEXT},2.0\n',
        f"001|1.5|{LONG_TEXT}\n002|2.25|{NA_TEXT}\n",
        f"001|Well, it is l8; go home.|{LONG_TEXT}\n002|{NA_TEXT}|\n",
        f'001,"Well,\nit is late; go home."\n002,{NA_TEXT}\n',
        f'001|"Well,\nit is\u00a0late; go home."\n002|{NA_TEXT}\n',
        f"# exported\nid|text\n001|{LONG_TEXT}\nid|text\n# second day\n002|{NA_TEXT}\n",
        f'( 001 "{LONG_TEXT} " )\n(002 "{NA_TEXT}")\n',
    ],
)
def test_every_format_gives_same_rows(table, read_rows):
    rows = [(strip_audio_path(row.recording), row.text, row.speaker) for row in read_rows(table)]
    assert rows == [("001", LONG_TEXT, ""), ("002", NA_TEXT, "")]


@pytest.mark.parametrize(
    "table",
    [
        f"001|anna|{LONG_TEXT}\n002|ben|{NA_TEXT}",
        f"001|{LONG_TEXT}|anna\n002|{NA_TEXT}|ben",
        f"001,anna,{LONG_TEXT}\n002,ben,{NA_TEXT}",
        f"anna\t001\t{LONG_TEXT}\nben\t002\t{NA_TEXT}",
        f"text|Speaker ID|file\n{LONG_TEXT}|anna|001\n{NA_TEXT}|ben|002",
        f"Datei|Sprecher|Satz\n001|anna|{LONG_TEXT}\n002|ben|{NA_TEXT}",
    ],
)
def test_speaker_column_is_found(table, read_rows):
    assert [(row.speaker, row.text) for row in read_rows(table)] == [
        ("anna", LONG_TEXT),
        ("ben", NA_TEXT),
    ]


@pytest.mark.parametrize("delimiter", "|\t,;")
def test_unmatched_quote_merges_no_rows(delimiter, read_rows):
    texts = {
        "001": '"Stop right there',
        "099": 'No audio"',
        "002": '"Go',
        "003": 'Now" he said "go',
    }
    rows = read_rows("\n".join(delimiter.join(row) for row in texts.items()))
    assert {row.recording: row.text for row in rows} == texts


@pytest.mark.parametrize("table", ["001|yes|anna\n002|no|ben", "001|Good day.|Bonjour à tous."])
def test_ambiguous_table_is_reported(table, read_rows):
    with pytest.raises(UnusableTextError, match=r"ambiguous.*id\|speaker\|text"):
        read_rows(table)


def test_row_with_extra_cell_is_not_truncated(read_rows):
    rows = read_rows("001|One.\n002|Either|or.\n003|Three.")
    assert (rows[1].text, rows[1].error[:18]) == ("", "has 3 cells, not 2")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-32"])
def test_excel_encodings_are_read(encoding, read_rows):
    assert read_rows("001;Café — “hääyö”…\r\n".encode(encoding))[0].text == "Café — “hääyö”…"


@pytest.mark.parametrize(
    "content",
    [
        "001|Café.".encode("utf-16-le"),
        "001|Привет.".encode("cp1251"),
        rb"{\rtf1 001|Hi.}",
        b"%PDF-1.7",
        bytes(range(256)),
    ],
)
def test_non_text_file_is_reported(content, read_rows):
    with pytest.raises(UnusableTextError, match="save it as UTF-8"):
        read_rows(content)


def test_prompts_lose_escapes_and_stress_marks(read_rows):
    assert read_rows(r'( 001 "+Окна \"дом+а\", 2+2" )')[0].text == 'Окна "дома", 2+2'


def test_real_ljspeech_table_is_read(shared_directory, read_rows):
    content = (shared_directory / "reference/ljspeech-metadata.csv").read_text(encoding="utf-8")
    rows = read_rows(content, lambda cell: cell.startswith("LJ0"))
    assert [row.text for row in rows] == [
        line.split("|")[2].strip() for line in content.strip().split("\n")
    ]


TEXTS = st.text("abé ,;|\t\"'.#", min_size=1, max_size=20).map(str.strip).filter(has_words)


@given(st.lists(TEXTS, min_size=1, max_size=3), st.sampled_from("|\t,;"), st.booleans())
def test_csv_writer_output_round_trips(read_rows, texts, delimiter, quote_all):
    buffer = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    writer = csv.writer(buffer, delimiter=delimiter, quoting=quoting)
    writer.writerows([("id", "text"), *zip(["001", "002", "003"], texts, strict=False)])
    assert [row.text for row in read_rows(buffer.getvalue())] == texts


@given(st.lists(st.sampled_from(["001", "002", "id", "text", "a b.", *'|\t,;"\n #']), max_size=25))
def test_any_file_gives_rows_of_its_lines_or_error(read_rows, tokens):
    try:
        line_numbers = [row.line_number for row in read_rows("".join(tokens))]
    except UnusableTextError as error:
        assert "metadata.csv" in str(error)
    else:
        assert line_numbers == sorted(set(line_numbers) & set(range(1, tokens.count("\n") + 2)))
