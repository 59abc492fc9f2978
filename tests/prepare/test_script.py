import pytest

from voiceloop.prepare.script import read_script
from voiceloop.runtime.errors import VoiceLoopError

SPOKEN_TEXT = "The mill stood by the river. Nobody came."
TIMED_TEXTS = {
    "panel.txt": "0:01\nThe mill stood\n0:03\nby the river.\n1:02:04\nNobody came.",
    "inline.txt": "00:01 The mill stood by the river.\n00:04 Nobody came.",
    "lyrics.txt": "[00:01.00]The mill stood by the river.\n[00:04.00]Nobody came.",
    "ranges.txt": "0:00:01.000,0:00:03.500\nThe mill stood by the river.\n\n"
    "0:00:04.000,0:00:06.000\nNobody came.",
    "headings.txt": "Anna B  0:01\nThe mill stood by the river.\n\nAnna B  0:04\nNobody came.",
    "meeting.txt": "[Anna Berg] 14:02:11\nThe mill stood\n\n[Anna Berg] 14:02:13\nby the river.\n\n"
    "[Bo] 14:02:15\nNobody came.",
    "names.txt": "Anna Berg (00:01): The mill stood by the river.\nBo (00:04): Nobody came.",
    "labels.md": "[00:01] anna: The mill stood by the river.\n\n[00:04] Bo: Nobody came.",
    "misnamed.srt": "[00:00:01.000 --> 00:00:03.500] The mill stood by the river.\n"
    "[00:00:04.000 --> 00:00:06.000] Nobody came.",
    "paragraph.txt": "The mill stood [00:00:30] by the river. Nobody came.",
    "subrip.txt": "1\n00:00:01,000 --> 00:00:03,500\nThe mill stood by the river.\n\n"
    "2\n00:00:04,000 --> 00:00:06,000\nNobody came.\n",
    "notes.vtt": "WEBVTT\n\nintro\n00:01.000 --> 00:03.500\n&gt;&gt; The mill&nbsp;stood by the "
    "river.\n\nNOTE checked\nby Anna\n\nend\n00:04.000 --> 00:06.000 line:0\n"
    "Anna Berg (she/her): Nobody\n\n00:06.000 --> 00:07.000\nAnna Berg (she/her): came.\n",
}


def read_words(path):
    return " ".join(read_script(path)).split()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", TIMED_TEXTS)
def test_times_and_names_are_removed(name, newline, tmp_path):
    (tmp_path / name).write_text(TIMED_TEXTS[name], newline=newline)
    assert read_words(tmp_path / name) == SPOKEN_TEXT.split()


def test_spoken_times_and_colons_are_kept(tmp_path):
    text = "10:30 was too late.\nWe met at 10:45\nShe said: wait (and see).\nWe left at 11:15\n"
    (tmp_path / "a.txt").write_text(text)
    assert read_words(tmp_path / "a.txt") == text.split()


def test_spoken_repetition_in_subtitles_is_kept(tmp_path):
    lines = ["He said: go.", "No.", "No.", "Why not?"]
    cues = (f"{i}\n00:00:0{i},000 --> 00:00:0{i},900\n{line}\n" for i, line in enumerate(lines, 1))
    (tmp_path / "a.srt").write_text("\n".join(cues))
    assert read_script(tmp_path / "a.srt") == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_subtitles_give_only_spoken_words(tmp_path, encoding, newline):
    text = "1\n00:00:01,000 --> 00:00:02,000\n[music]\nANNA: <i>A café,</i>\nplease.\n\n"
    (tmp_path / "a.srt").write_text(text, encoding, newline=newline)
    assert read_words(tmp_path / "a.srt") == ["A", "café,", "please."]


def test_invalid_subtitle_file_is_named(tmp_path):
    (tmp_path / "a.srt").write_text("Just words.")
    with pytest.raises(VoiceLoopError, match=r"a\.srt is not subtitles"):
        read_script(tmp_path / "a.srt")
