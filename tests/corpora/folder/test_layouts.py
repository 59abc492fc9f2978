import json
import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def format_json_lines(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def test_common_voice_uses_only_validated_clips(read_entries):
    header = "client_id\tpath\tsentence_id\tsentence\tup_votes\tdown_votes\n"
    valid_row = '9f\ta.mp3\t01\t"Stop, he said.\t2\t0\n'
    texts = {
        "en/validated.tsv": header + valid_row + "3c\tb.mp3\t02\tTwo.\t2\t0\n",
        "en/train.tsv": header + valid_row,
        "en/dev.tsv": header,
        "en/invalidated.tsv": header + "9f\tc.mp3\t03\tThree.\t0\t2\n",
        "en/other.tsv": header + "9f\td.mp3\t04\tFour.\t0\t0\n",
        "en/clip_durations.tsv": "clip\tduration[ms]\na.mp3\t3100\nb.mp3\t2988\nc.mp3\t4000\n",
        "en/reported.tsv": "sentence_id\tsentence\tlocale\treason\n05\tFive.\ten\tgrammar\n",
    }
    entries = read_entries("|".join(f"en/clips/{name}.mp3" for name in "abcd"), texts)
    assert "invalidated.tsv line 2 was voted down" in entries.pop("9f/c")
    assert "other.tsv line 2 has not been validated" in entries.pop("9f/d")
    assert entries == {"9f/a": '"Stop, he said.', "3c/b": "Two."}


@pytest.mark.parametrize(
    ("name", "counts"), [("5e-metadata.txt", (59, 59)), ("metadata.csv", (4, 4))]
)
def test_mimic_character_count_is_not_speaker(name, counts, read_entries):
    table = "a1.wav|One.|{}\nb2.wav|Two.|{}\n".format(*counts)
    assert read_entries("a1.wav|b2.wav", {name: table}) == {"me/a1": "One.", "me/b2": "Two."}


PIPER_GENERAL_STEM = "0000000001_0300000050_General/0000000001"
PIPER_CHAT_STEM = "3000000001_3000000300_Chat/3000000001"


@pytest.mark.parametrize(
    ("audio_names", "texts"),
    [
        (
            f"en-GB/{PIPER_GENERAL_STEM}.webm|en-GB/{PIPER_CHAT_STEM}.webm",
            {f"en-GB/{PIPER_GENERAL_STEM}.txt": "One.", f"en-GB/{PIPER_CHAT_STEM}.txt": "Two."},
        ),
        (
            f"wav/{PIPER_GENERAL_STEM}.wav|wav/{PIPER_CHAT_STEM}.wav",
            {"metadata.csv": f"{PIPER_GENERAL_STEM}.wav|One.\n{PIPER_CHAT_STEM}.wav|Two."},
        ),
        (
            "General/0000000001.webm|Chat/3000000001.webm",
            {"General/0000000001.txt": "One.", "Chat/3000000001.txt": "Two."},
        ),
    ],
)
def test_piper_groups_are_not_speakers(audio_names, texts, read_entries):
    assert read_entries(audio_names, texts) == {"me/0000000001": "One.", "me/3000000001": "Two."}


def test_hugging_face_splits_are_not_speakers(read_entries):
    texts = {
        "train/metadata.csv": "file_name,transcription\n1.wav,One.\n",
        "test/metadata.jsonl": format_json_lines(
            {"file_name": "1.wav", "sentence": "Two."},
            {"file_name": "2.wav", "text": "$3", "normalized_text": "Three.", "speaker_id": 19},
        ),
    }
    entries = read_entries("train/1.wav|test/1.wav|test/2.wav", texts)
    assert entries == {"me/train-1": "One.", "me/test-1": "Two.", "19/2": "Three."}


def test_val_and_dev_without_train_are_speakers(read_entries):
    entries = read_entries("val/1.wav|dev/1.wav", {"val/1.txt": "One.", "dev/1.txt": "Two."})
    assert entries == {"val/1": "One.", "dev/1": "Two."}


def test_nemo_manifest_gives_spans(read_entries):
    recording = {"audio_filepath": "/data/other/take.wav", "speaker": 0}
    manifest = format_json_lines(
        {"audio_filepath": "wavs/a.wav", "text": "Whole.", "duration": 1.2},
        recording | {"text": "One.", "duration": 2},
        recording | {"text": "Two.", "offset": 2.5, "duration": 1.25},
        recording | {"text": "Three.", "offset": 10},
        recording | {"text": "Never.", "offset": -1},
    )
    entries = read_entries(
        "wavs/a.wav|wavs/take.wav", {"train.json": manifest, "config.json": "{}"}
    )
    assert entries.pop("0/line 5").startswith("no audio: train.json line 5 has the times -1")
    assert entries == {
        "me/a": "Whole.",
        "0/take-00000000": ("One.", "take.wav", 0, 2),
        "0/take-00002500": ("Two.", "take.wav", 2.5, 3.75),
        "0/take-00010000": ("Three.", "take.wav", 10, math.inf),
    }


def test_invalid_json_line_is_named(read_entries):
    manifest = (
        format_json_lines({"audio_filepath": "a.wav", "text": "One."}) + '{"audio_filepath": "b'
    )
    assert (
        "m.json line 2 is not a JSON object" in read_entries("a.wav", {"m.json": manifest})["me/a"]
    )


def test_kaldi_commands_are_never_run(read_entries, tmp_path):
    texts = {
        "data/train/text": "u1 One, two.\nu2\tThree.\nu3 Four.\nu4 Five.\n",
        "data/train/wav.scp": f"u1 /old/my a.wav\nu2 b.wav\nu3 touch {tmp_path}/ran |\n",
        "data/train/utt2spk": "u1 19\nu2 u2\nu3 19\nu4 19\n",
    }
    entries = read_entries("wav/my a.wav|wav/b.wav", texts)
    assert "a command, which is never run" in entries.pop("19/u3")
    assert "no entry in wav.scp" in entries.pop("19/u4")
    assert entries == {"19/u1": "One, two.", "me/u2": "Three."}
    assert not (tmp_path / "ran").exists()


def test_kaldi_segments_give_spans(read_entries):
    texts = {
        "text": "u1 One.\nu2 Two.\nr Unmarked.\n",
        "wav.scp": "r take.wav\n",
        "segments": "u1 r 0.5 2.0\nu2 r 2.0 -1\n",
    }
    entries = read_entries("take.wav", texts)
    assert entries.pop("me/r").startswith("no audio")
    assert entries == {
        "me/u1": ("One.", "take.wav", 0.5, 2),
        "me/u2": ("Two.", "take.wav", 2, math.inf),
    }


def test_gpt_sovits_rows_are_read(read_entries):
    table = "/root/out/a.wav|anna|EN|One.\nD:\\out\\b.wav|anna|en|Either|or.\n"
    assert read_entries("a.wav|b.wav", {"out.list": table}) == {
        "anna/a": "One.",
        "anna/b": "Either|or.",
    }


def test_styletts2_phones_are_not_text(read_entries):
    texts = {
        "train_list.txt": "a.wav|w\u02c8\u028cn .|0\nb.wav|t\u02c8u\u02d0 .|0\n",
        "b.txt": "Two.",
    }
    entries = read_entries("a.wav|b.wav", texts)
    assert "holds IPA phones" in entries["me/a"] and entries["me/b"] == "Two."


LABELS = "0.500000\t2.000000\tOne.\r\n\\\t100.0\t900.0\r\n2,5\t4,0\tTwo.\r\n5.0\t5.0\tPoint\r\n"


@pytest.mark.parametrize("name", ["take.txt", "take_labels.txt", "Label Track.txt", "marks.txt"])
def test_audacity_labels_give_spans(name, read_entries):
    entries = read_entries("take.wav", {name: LABELS})
    assert "not a valid interval" in entries.pop("me/line 4")
    assert entries == {
        "me/take-00000500": ("One.", "take.wav", 0.5, 2),
        "me/take-00002500": ("Two.", "take.wav", 2.5, 4),
    }


def test_labels_are_not_assigned_to_another_recording(read_entries):
    assert read_entries("1.wav", {"1.txt": "One.", "2.txt": LABELS}) == {"me/1": "One."}
    assert "2.txt holds labels; name it after" in read_entries("3.wav", {})["me/3"]


JSON_VALUES = st.none() | st.floats() | st.integers() | st.text("a1.", max_size=3) | st.just([{}])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(st.dictionaries(st.sampled_from(["offset", "duration", "speaker"]), JSON_VALUES))
def test_any_manifest_gives_valid_span_or_reason(read_entries, values):
    manifest = format_json_lines({"audio_filepath": "a.wav", "text": "One."} | values)
    for entry in read_entries("a.wav", {"m.json": manifest}).values():
        if isinstance(entry, tuple):
            assert 0 <= entry[2] < entry[3]
        else:
            assert entry.startswith(("One.", "no text", "no audio: m.json line 1"))


@pytest.mark.parametrize("prefix", ["", "dev-clean/84/"])
def test_librispeech_chapters_use_their_transcripts_and_are_one_speaker(prefix, read_entries):
    texts = {
        f"{prefix}12/84-12.trans.txt": "84-12-0000 IT IS FOR US\n84-12-0001 AS I SAID\n",
        f"{prefix}34/84-34.trans.txt": "84-34-0000 GO ON\n",
    }
    stems = "12/84-12-0000", "12/84-12-0001", "34/84-34-0000"
    assert read_entries("|".join(f"{prefix}{stem}.flac" for stem in stems), texts) == {
        "84/84-12-0000": "It is for us",
        "84/84-12-0001": "As I said",
        "84/84-34-0000": "Go on",
    }


def test_libritts_chapters_are_one_speaker(read_entries):
    stems = "12/84_12_000001_000000", "34/84_34_000001_000000"
    texts = {f"{stem}.normalized.txt": "Go on." for stem in stems}
    entries = read_entries("|".join(f"{stem}.wav" for stem in stems), texts)
    assert entries == {f"84/{stem[3:]}": "Go on." for stem in stems}
