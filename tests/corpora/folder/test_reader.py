import cProfile
import io
import os
import pstats

import pytest
import soundfile


def test_sidecar_transcripts_are_read(read_entries):
    texts = {"Take 1.TXT": "\ufeffOne,\r\ntwo.\r\n", "caf\u00e9.lab": "null", "v1.2.mp3.txt": "3"}
    ignored_files = {
        ".DS_Store": b"\0",
        "._Take 1.WAV": b"\0",
        "README.txt": "Hi",
        "cover.png": b"\0",
    }
    assert read_entries("Take 1.WAV|cafe\u0301.flac|v1.2.mp3", texts | ignored_files) == {
        "me/Take 1": "One, two.",
        "me/cafe\u0301": "null",
        "me/v1.2": "3",
    }


def test_each_unpaired_file_is_rejected(read_entries):
    texts = {"b.txt": " ...\n", "c.txt": "Gone.", "d.txt": r"{\rtf1 Hi.}"}
    entries = read_entries("a.wav|b.wav|d.wav", texts)
    assert entries.pop("me/d").startswith("no text: d.txt is not plain text")
    assert entries == {"me/a": "no text", "me/b": "no text", "me/c": "no audio"}


@pytest.mark.parametrize(
    "texts",
    [
        {"anna/txt/1.txt": "One.", "ben/1.txt": "Two."},
        {"anna/metadata.csv": "1|One.", "ben/list.txt": "1|Two."},
        {"metadata.csv": "anna/wavs/1.wav|One.\nben/1|Two."},
        {"lists/all.tsv": "C:\\voice\\anna\\wavs\\1.wav\tOne.\n/mnt/voice/ben/1.wav\tTwo."},
        {"metadata.csv": "1|anna|One.\n1|ben|Two."},
    ],
)
def test_speakers_may_share_ids(texts, read_entries):
    assert read_entries("anna/wavs/1.wav|ben/1.wav", texts) == {"anna/1": "One.", "ben/1": "Two."}


@pytest.mark.parametrize(
    "texts",
    [
        {"metadata.csv": "anna/1|One.\nben/1|Two."},
        {"metadata.csv": "1|anna|One.\n1|ben|Two."},
        {"anna/metadata.csv": "1|One.", "ben/metadata.csv": "1|Two."},
    ],
)
def test_text_is_not_assigned_to_another_speaker(texts, read_entries):
    entries = read_entries("anna/2.wav|ben/1.wav", texts | {"anna/2.txt": "Mine."})
    assert entries == {"anna/1": "no audio", "anna/2": "Mine.", "ben/1": "Two."}


def test_row_matching_two_recordings_is_ambiguous(read_entries):
    entries = read_entries("anna/1.wav|ben/1.wav", {"metadata.csv": "1|Whose?"})
    assert "could mean anna/1.wav or ben/1.wav" in entries["anna/1"]


def test_ids_match_without_leading_zeros(read_entries):
    entries = read_entries("001.wav|002.wav", {"m.csv": "1,One.\n2,Two.\n3,Three."})
    assert entries == {"me/001": "One.", "me/002": "Two.", "me/3": "no audio"}


def test_table_may_give_only_speakers(read_entries):
    texts = {"a.txt": "One.", "b.txt": "Two.", "who.csv": "id,speaker\na,Anna Lee\nb,anna lee"}
    assert read_entries("a.wav|b.wav", texts) == {"Anna Lee/a": "One.", "Anna Lee/b": "Two."}


def test_row_numbers_are_not_ids(read_entries):
    entries = read_entries("001.wav|002.wav", {"m.csv": "1,002,Two.\n2,001,One."})
    assert entries == {"me/001": "One.", "me/002": "Two."}


def test_transcript_with_number_and_comma_is_not_table(read_entries):
    entries = read_entries("1.wav", {"1.txt": "One.", "2.txt": "1, said the teacher."})
    assert entries == {"me/1": "One.", "me/2": "no audio"}


def test_duplicate_ids_get_directory_prefix(read_entries):
    texts = {"anna/mon/1.txt": "One.", "anna/tue/1.txt": "Two."}
    entries = read_entries("anna/mon/1.wav|anna/tue/1.wav", texts)
    assert entries == {"anna/mon-1": "One.", "anna/tue-1": "Two."}


def test_lossless_duplicate_is_used(read_entries):
    entries = read_entries("a.mp3|a.wav", {"a.txt": "One."})
    assert entries == {"me/a": "One.", "me/a.mp3": "duplicate: a.wav is used"}


def test_conflicting_texts_are_rejected(read_entries):
    texts = {"a.txt": "One!", "b.txt": "Old.", "m.csv": "a|one\nb|New."}
    entries = read_entries("a.wav|b.wav", texts)
    assert entries["me/a"] == "One!"
    assert "b.txt and m.csv line 2 disagree" in entries["me/b"]


def test_festival_voice_is_read_from_prompts(read_entries):
    timings = "#\n0.342 125 pau\n0.392 125 k\n"
    texts = {"etc/txt.done.data": '( a "Глаз+а" )', "lab/a.lab": timings, "lab/b.lab": timings}
    entries = read_entries("wav/a.wav|wav/b.wav", texts)
    assert entries["me/a"] == "Глаза"
    assert entries["me/b"].startswith("no text: b.lab holds timings")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.csv", b"PK\3\4", "m.csv is not plain text"),
        ("m.csv", "other|Text.", "no row of m.csv"),
        ("m.xlsx", b"PK", "m.xlsx is not read"),
    ],
)
def test_table_error_applies_only_to_its_directory(name, content, cause, read_entries):
    entries = read_entries(
        "anna/a.wav|ben/b.wav|ben/c.wav", {f"anna/{name}": content, "ben/b.txt": "Hi."}
    )
    assert cause in entries["anna/a"]
    assert (entries["ben/b"], entries["ben/c"]) == ("Hi.", "no text")


def test_links_are_followed_without_cycles(read_entries, tmp_path):
    read_entries("../elsewhere/a.wav|b.wav", {"../elsewhere/a.txt": "One.", "b.txt": "Two."})
    (tmp_path / "me/anna").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "me/again").symlink_to(tmp_path / "me")
    assert read_entries("b.wav", {}) == {"anna/a": "One.", "me/b": "Two."}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_notepad_encodings_are_read(encoding, read_entries):
    texts = {"a.txt": "“Café”,\r\n5 €.".encode(encoding), "b.txt": "".encode(encoding)}
    assert read_entries("a.wav|b.wav", texts) == {"me/a": "“Café”, 5 €.", "me/b": "no text"}


NFC, NFD = "Zo\u00eb", "Zoe\u0308"


@pytest.mark.parametrize(
    ("audio_names", "texts"),
    [
        (f"{NFD}/a.wav|{NFC}/b.wav", {"m.csv": "a|One.\nb|Two."}),
        ("a.wav|b.wav", {"m.csv": f"a|{NFD}|One.\nb|{NFC}|Two."}),
        (f"{NFD}/a.wav|{NFD}/b.wav", {f"txt/{NFC}/a.txt": "One.", "m.csv": f"b|{NFC}|Two."}),
    ],
)
def test_unicode_forms_of_name_are_one_speaker(audio_names, texts, read_entries):
    assert read_entries(audio_names, texts) == {f"{NFC}/a": "One.", f"{NFC}/b": "Two."}


@pytest.mark.parametrize(
    ("audio_names", "table"),
    [
        ("19/1.wav|19/19.wav", "1|One.\n19|Two."),
        ("19/1.wav|19/19.wav", "19/1.wav,One.\n19/19.wav,Two."),
        ("1.wav|19.wav", "1|19|One.\n19|19|Two."),
        ("1.wav|19.wav", "1|One.|19\n19|Two.|19"),
        ("1.wav|19.wav", "19,1,One.\n19,19,Two."),
        ("1.wav|19.wav", "speaker;id;text\n19;1;One.\n19;19;Two."),
    ],
)
def test_speaker_may_be_numeric(audio_names, table, read_entries):
    assert read_entries(audio_names, {"m.csv": table}) == {"19/1": "One.", "19/19": "Two."}


@pytest.mark.parametrize("directories", [("", "me/"), (f"{NFC}/", f"{NFD}/")])
def test_ids_are_unique_within_speaker(directories, read_entries):
    texts = {f"{directories[0]}1.txt": "One.", f"{directories[1]}1.txt": "Two."}
    entries = read_entries("|".join(f"{directory}1.wav" for directory in directories), texts)
    assert sorted(entries.values()) == ["One.", "Two."]
    assert len({key.split("/")[0] for key in entries}) == 1


@pytest.mark.parametrize(
    "create_special_file",
    [os.mkfifo, lambda path: path.symlink_to(os.devnull), lambda path: path.symlink_to("x")],
)
def test_only_regular_files_are_opened(create_special_file, read_entries, tmp_path):
    (tmp_path / "me").mkdir()
    for name in "a.wav", "b.txt", "m.csv", "wav.scp", "memo":
        create_special_file(tmp_path / "me" / name)
    entries = read_entries("b.wav|c.wav", {"a.txt": "One.", "c.txt": "Three."})
    assert entries["me/a"].startswith("undecodable: a.wav")
    assert entries["me/b"].startswith("no text: b.txt")
    assert entries["me/c"] == "Three."


@pytest.mark.parametrize("layout", ["beside", "table", "tables", "deep", "unread", "ambiguous"])
def test_directory_per_clip_takes_linear_time(layout, read_entries):
    def count_calls(clip_count):
        clips = [
            f"anna/c{index}/take" if layout == "deep" else f"anna/c{index}"
            for index in range(clip_count)
        ]
        texts = {
            "beside": {f"{clip}/a.txt": "Hi." for clip in clips},
            "tables": {f"{clip}/m.csv": "a|Hi." for clip in clips},
            "unread": {f"{clip}/m.xlsx": "" for clip in clips},
            "ambiguous": {"m.csv": "a|Hi.\n" * clip_count},
        }.get(layout, {"m.csv": "".join(f"{clip}/a.wav|Hi.\n" for clip in clips)})
        with cProfile.Profile() as profile:
            entries = read_entries("|".join(f"{clip}/a.wav" for clip in clips), texts)
        assert len(entries) == clip_count
        assert (set(entries.values()) == {"Hi."}) == (layout not in ("unread", "ambiguous"))
        return pstats.Stats(profile).total_calls

    count_calls(2)  # fills the regular expression caches
    assert count_calls(30) * 4.4 > count_calls(120)


def test_recording_is_detected_by_content(read_entries):
    soundfile.write(wav := io.BytesIO(), [0.0] * 800, 8000, format="WAV")
    files = dict.fromkeys(["memo", "call.dat", "take.1", "take.2"], wav.getvalue())
    texts = {"memo.txt": "One.", "call.txt": "Two.", "m.csv": "take.1|Three.\ntake.2|Four."}
    assert read_entries("cover.png|run.sh", files | texts | {"run.sh": "echo hello"}) == {
        "me/memo": "One.",
        "me/call.dat": "Two.",
        "me/take.1": "Three.",
        "me/take.2": "Four.",
    }


@pytest.mark.parametrize(
    ("audio_names", "table"),
    [
        ("1.wav|2.wav|3.wav", "id,speaker,text\n1,anna.,One.\n2,anna,Two.\n3,anna,Three."),
        ("1.wav|2.wav|3.wav", "1|anna.|One.\n2|anna|Two.\n3|anna|Three."),
        ("1.wav|2.wav|3.wav", "id|speaker|text\n1|anna|One.\n2|ＡNNA,|Two.\n3|anna\u200b|Three."),
        ("anna./1.wav|anna/2.wav|anna_/3.wav", "1|One.\n2|Two.\n3|Three."),
        ("anna/1.wav|anna/2.wav|anna/3.wav", "id|speaker|text\n1|anna.|One.\n2||Two.\n3||Three."),
    ],
)
def test_spellings_of_name_are_one_speaker(audio_names, table, read_entries):
    entries = read_entries(audio_names, {"m.csv": table})
    assert entries == {"anna/1": "One.", "anna/2": "Two.", "anna/3": "Three."}


def test_misspelled_speaker_selects_directory(read_entries):
    table = "id|speaker|text\n1|anna.|One.\n1|Ben|Two."
    entries = read_entries("anna/1.wav|ben/1.wav", {"m.csv": table})
    assert entries == {"anna./1": "One.", "Ben/1": "Two."}


@pytest.mark.parametrize("speakers", [("1.2", "12"), ("anna", "ana"), ("राम", "रमा")])
def test_different_names_remain_different_speakers(speakers, read_entries):
    table = "id|speaker|text\na|{}|One.\nb|{}|Two.".format(*speakers)
    entries = read_entries("a.wav|b.wav", {"m.csv": table})
    assert entries == {f"{speakers[0]}/a": "One.", f"{speakers[1]}/b": "Two."}


def test_transcript_matches_recording_with_track_selector(read_entries):
    assert read_entries("talk.track2.mkv", {"talk.txt": "One."}) == {"me/talk.track2": "One."}
