import json
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile
import soxr

from voiceloop.audio.recording import NormalizedRecording
from voiceloop.commands.app import run_command_line
from voiceloop.corpora.folder import inspection


@pytest.fixture
def run_check(capsys):
    def run_and_capture(*arguments):
        run_command_line(["check", *map(str, arguments)])
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in arguments else output

    return run_and_capture


@pytest.fixture
def corpus_directory(tmp_path):
    (directory := tmp_path / "anna").mkdir()
    vowel = np.sin(np.arange(44_100) / 30) / 2
    for name, samples in {"001": vowel, "quiet": vowel * 0, "untranscribed": vowel}.items():
        soundfile.write(directory / f"{name}.wav", samples, 44_100)
    (directory / "phone.m4a").write_bytes(b"\0\0\0 ftypM4A " * 9)
    (directory / "metadata.csv").write_text("001|NA\nquiet|Hush.\nphone|Hello.\nmissing|Bye.\n")
    return directory


def make_noise(samples, snr_db):
    return np.random.default_rng(0).normal(0, samples.std() / 10 ** (snr_db / 20), len(samples))


def make_noise_burst():
    burst = np.pad(make_noise(np.array([-0.1, 0.1] * 16_000), 0) * np.hanning(32_000), 4000)
    return burst + make_noise(burst, 45)


def write_aac_tracks(path, tracks, **container_options):
    """Write each of `tracks`, 16 kHz samples by title, as an audio track of `path`."""
    with av.open(path, "w", container_options=container_options) as container:
        # At its default bit rate, the encoder can loop forever on digital silence.
        streams = [
            container.add_stream(
                "aac", 16_000, {"aac_coder": "fast"}, layout="mono", bit_rate=32_000
            )
            for _ in tracks
        ]
        for stream, title in zip(streams, tracks, strict=True):
            stream.metadata["title"] = title
        for stream, samples in zip(streams, tracks.values(), strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
            frame.sample_rate, frame.pts = 16_000, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])


def test_json_lists_every_file_and_directory_is_unchanged(corpus_directory, run_check):
    def read_modification_times():
        paths = [corpus_directory, *corpus_directory.iterdir()]
        return {path: path.stat().st_mtime_ns for path in paths}

    times_before = read_modification_times()
    result = run_check(corpus_directory, "--json")
    assert result["accepted"] == [{"id": "001", "speaker": "anna", "text": "NA", "seconds": 1.0}]
    assert [(r["id"], r["speaker"], r["reason"].split(":")[0]) for r in result["rejected"]] == [
        ("missing", "anna", "no audio"),
        ("phone", "anna", "undecodable"),
        ("quiet", "anna", "silent"),
    ]
    assert [(r["id"], r["seconds"]) for r in result["to_prepare"]] == [("untranscribed", 1.0)]
    assert read_modification_times() == times_before


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
def test_archive_gives_same_result_as_directory(archive_format, corpus_directory, run_check):
    archive = shutil.make_archive(corpus_directory, archive_format, corpus_directory)
    assert run_check(archive, "--json") == run_check(corpus_directory, "--json")


@pytest.mark.parametrize(
    ("clip_count", "verdict"),
    [(1, "too little"), (20, "enough to train"), (60, "enough for a good")],
)
def test_verdict_depends_on_minutes(clip_count, verdict, tmp_path, run_check, monkeypatch):
    half_minute = NormalizedRecording(np.zeros(30 * 1000, np.int16), 1000, 44_100, 8000)
    monkeypatch.setattr(inspection, "read_recording", lambda _, span: half_minute)
    monkeypatch.setattr("voiceloop.corpora.quality_checks.estimate_snr_db", lambda *_: 60)
    for index in range(clip_count):
        (tmp_path / f"{index}.txt").write_text("Hello.")
        (tmp_path / f"{index}.wav").touch()
    summary = run_check(tmp_path)
    assert f"{clip_count / 2} minutes, 44.1 kHz" in summary and verdict in summary
    assert ("dvc exp run" in summary) == (clip_count == 60)
    assert ("use `voiceloop fit`" in summary) == (clip_count < 60)


def test_long_recording_gets_duration_problems_and_verdict(tmp_path, run_check):
    soundfile.write(tmp_path / "memo.wav", np.tile(make_noise_burst()[::2], 12 * 24), 8000)
    summary = run_check(tmp_path / "memo.wav")
    assert "memo (12.0 minutes) will be cut into clips, and transcribed by Whisper" in summary
    assert "Missing bandwidth" in summary
    assert "at most 12.0 minutes of speech, which would be enough to train" in summary


@pytest.mark.parametrize("container_options", [{}, {"movflags": "faststart"}])
def test_truncated_m4a_is_reported(container_options, tmp_path, run_check):
    path = tmp_path / "memo.m4a"
    write_aac_tracks(path, {"Mic": np.tile(make_noise_burst(), 18)}, **container_options)
    assert "memo (45 s) will be cut" in run_check(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(SystemExit, match=r"memo \(undecodable: the file is truncated"):
        run_check(path)


def test_different_audio_tracks_are_named_and_can_be_chosen(tmp_path, run_check):
    burst, path = make_noise_burst(), tmp_path / "talk.mkv"
    tracks = {"Desktop": np.pad(burst, (0, len(burst))), "Mic": np.pad(burst, (len(burst), 0))}
    write_aac_tracks(path, tracks)
    (tmp_path / "talk.txt").write_text("Hello.")
    with pytest.raises(SystemExit, match=r"1 \(Desktop\) and 2 \(Mic\).*talk\.track2\.mkv"):
        run_check(tmp_path)
    path.rename(tmp_path / "talk.track2.mkv")
    assert "1 usable, 0 left out" in run_check(tmp_path)


def test_nothing_usable_fails_and_still_prints_json(corpus_directory, run_check, capsys):
    (corpus_directory / "metadata.csv").write_bytes(rb"{\rtf1 001;Hello.}")
    with pytest.raises(SystemExit, match=r"nothing in .* is usable.*UTF-8"):
        run_check(corpus_directory, "--json")
    assert len(json.loads(capsys.readouterr().out)["rejected"]) == 4


def test_missing_path_is_named(tmp_path, run_check):
    with pytest.raises(SystemExit, match="typo is not a directory"):
        run_check(tmp_path / "typo")


def test_check_runs_without_optional_packages(corpus_directory, pytestconfig):
    blocked_modules = ["pandas", "torch", "requests", "joblib", "scipy"]
    script = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({blocked_modules}));"
        "runpy.run_module('voiceloop.check', run_name='__main__')"
    )
    archive = shutil.make_archive(corpus_directory, "zip", corpus_directory)
    command = [sys.executable, "-c", script, archive]
    summary = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True)
    assert "Left out anna/quiet: silent" in summary
    assert "1 usable, 1 to prepare, 3 left out" in summary


def test_labelled_spans_are_measured_separately(tmp_path, run_check):
    soundfile.write(tmp_path / "memo.wav", np.sin(np.arange(5 * 16_000) / 12) / 2, 16_000)
    (tmp_path / "memo.txt").write_text("0.0\t1.0\tOne.\n2.0\t4.0\tTwo.\n8.0\t9.0\tMissing.\n")
    result = run_check(tmp_path, "--json")
    assert [(r["text"], r["seconds"]) for r in result["accepted"]] == [("One.", 1), ("Two.", 2)]
    assert [r["reason"] for r in result["rejected"]] == ["no audio: memo.wav ends before 8.8 s"]


DEGRADATIONS = {
    "": lambda samples: samples,
    "Background noise": lambda samples: samples + make_noise(samples, 15),
    "Clipping": lambda samples: np.clip(4 * samples / np.abs(samples).max(), -1, 1) / 2,
    "Missing bandwidth": lambda samples: soxr.resample(
        soxr.resample(samples, 16_000, 8000), 8000, 16_000
    ),
}


@pytest.fixture(params=["synthetic", "real"])
def speech(request):
    if request.param == "real":
        directory = (
            request.getfixturevalue("shared_directory") / "corpora/arctic/cmu_us_bdl_arctic/wav"
        )
        return soundfile.read(directory / "arctic_b0100.flac")[0]
    return make_noise_burst()


@pytest.mark.parametrize("degraded_count", [1, 3])
@pytest.mark.parametrize("problem", DEGRADATIONS)
def test_only_actual_problem_is_reported_with_its_recordings(
    problem, degraded_count, speech, tmp_path, run_check
):
    for index in range(3):
        samples = DEGRADATIONS[problem if index < degraded_count else ""](speech)
        soundfile.write(tmp_path / f"{index}.wav", samples, 16_000)
        (tmp_path / f"{index}.txt").write_text("Hello.")
    *problem_advice, _ = run_check(tmp_path, "--json")["advice"]
    listed = "1 of 3 recordings (0)" if degraded_count == 1 else "3 of 3 recordings (0, 1, 2)"
    expected = [f"{problem} in {listed}"] if problem else []
    assert [line.split(": ")[1] for line in problem_advice] == expected
