import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from voiceloop.data.cache import ResultCache
from voiceloop.evaluation import speech_recognition
from voiceloop.evaluation.plots import plot_sample
from voiceloop.evaluation.provenance import RunProvenance
from voiceloop.evaluation.report import render_report
from voiceloop.evaluation.sample_metrics import (
    collect_metric_scores,
    measure_sample,
    score_samples,
    summarize_metrics,
)
from voiceloop.evaluation.samples import AUDIO_KINDS, EvaluationSample, write_samples
from voiceloop.pipeline.config import resolve_params

SAMPLE_RATE = 16_000


def make_sample(frame_count=20, pace=1.0):
    """Make a sample whose voice is its recording, `pace` times as fast."""

    def generate_bursts(length):
        time = np.linspace(0, 1, round(length))
        return (np.cumsum(120 * 2**time / SAMPLE_RATE) % 1 - 0.5) * (time * 4 % 1 < 0.5)

    frames = np.random.default_rng(0).normal(size=(frame_count, 63))
    audio = dict.fromkeys(AUDIO_KINDS, generate_bursts(160 * frame_count))
    return EvaluationSample(
        id="u",
        speaker="anna",
        text="A b.",
        said="a b",
        finished=True,
        sample_rate=SAMPLE_RATE,
        hop_ms=10,
        phones=["a", "b"],
        attention=np.eye(2),
        frames=frames,
        recorded_frames=frames,
        audio=audio | {"voice": generate_bursts(160 * frame_count / pace)},
        pace=pace,
    )


@pytest.mark.parametrize("pace", [0.8, 1.25])
def test_speaker_pace_changes_duration_and_is_not_pitch_error(pace):
    sample = make_sample(400, pace)
    row = measure_sample(sample)
    assert row["voicing_error"] < 0.05 and row["f0_rmse_hz"] < 3
    assert row["frame_count"] == pytest.approx(len(sample.audio["voice"]) / 160)


@pytest.mark.parametrize("pace", [0.8, 1.25])
def test_attention_plot_spans_duration_of_audio(pace):
    sample = make_sample(100, pace)
    (panel,) = (axes for axes in plot_sample(sample).axes if axes.get_ylabel() == "attention")
    assert panel.get_xlim() == pytest.approx((0, len(sample.audio["voice"]) / SAMPLE_RATE))


def test_each_sample_gets_transcript_of_its_own_audio_and_language(tmp_path, monkeypatch):
    def describe_clips(clips, sample_rate, language):
        return [f"{language} {len(clip)}" for clip in clips]

    monkeypatch.setattr(speech_recognition, "transcribe_clips", describe_clips)
    samples = [
        replace(make_sample(20 + index, pace=2), language=language)
        for index, language in enumerate(["de", "en-us", "jbo", "de"])
    ]
    table = score_samples(samples, ResultCache(tmp_path))
    assert list(table.voice) == ["de 1600", "en-us 1680", "", "de 1840"]
    assert list(table.recording) == ["de 3200", "en-us 3360", "", "de 3680"]
    assert {"wer", "cer_vocoder", "cer_de"} < set(collect_metric_scores(table, {}))


def write_report(directory, has_transcripts):
    """Write a report of 10 samples. MCD rises with the index, 3 is cut off, and 5 is misheard."""
    samples = [
        replace(make_sample(20 + index), text=f"<i>Text {index}", finished=index != 3)
        for index in range(10)
    ]
    write_samples(directory / "samples", samples)
    table = pd.DataFrame(map(measure_sample, samples)).assign(mcd_db=np.arange(10.0))
    if has_transcripts:
        table["voice"] = ["a" if index == 5 else "a b" for index in range(10)]
    (directory / "loss.csv").write_text("step,train,validation\n1,2,3\n")
    page = render_report(
        provenance=RunProvenance.from_params(resolve_params({}), directory),
        has_recordings=True,
        metrics=summarize_metrics(collect_metric_scores(table, {})),
        samples=samples,
        sample_table=table,
        samples_url="samples",
        loss_curves={"phase 1": directory / "loss.csv"},
        rejects=[],
    )
    (directory / "index.html").write_text(page, encoding="utf-8")
    return page


def test_report_without_transcripts_sorts_by_mcd_and_names_no_experiment(tmp_path, monkeypatch):
    monkeypatch.setattr("voiceloop.evaluation.report._EMBEDDED_SAMPLE_COUNT", 1)
    monkeypatch.setenv("DVC_EXP_NAME", "earlier-experiment")
    page = write_report(tmp_path, has_transcripts=False)
    assert "".join(re.findall(r'href="samples/00(\d)-voice.wav"', page)) == "3987654210"
    assert "earlier-experiment" not in page and "word error" not in page.lower()


@pytest.mark.slow
def test_every_sample_plays_by_keyboard_worst_first(tmp_path):
    if not (chromium_path := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    write_report(tmp_path, has_transcripts=True)
    expected_order = [3, 5, 9, 8, 7, 6, 4, 2, 1, 0]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium_path).new_page()
        page.goto((tmp_path / "index.html").as_uri())
        assert page.get_by_role("heading", name="The 8 worst of 10 samples").is_visible()
        titles = [text.splitlines()[0] for text in page.locator("article h3").all_inner_texts()]
        assert titles == [f"<i>Text {index}" for index in expected_order[:8]]
        players = page.locator("#sample-table audio").element_handles()
        for index, player in zip(expected_order, players, strict=True):
            player.press("Space")
            page.wait_for_function("audio => audio.currentTime > 0", arg=player)
            duration = player.evaluate("audio => audio.duration")
            assert duration == pytest.approx((20 + index) / 100, abs=0.001)
        links = page.locator("#sample-table a").all()
        linked_paths = {tmp_path / link.get_attribute("href") for link in links}
    assert linked_paths == set(tmp_path.glob("samples/*.wav"))
