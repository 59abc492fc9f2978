import pytest

from voiceloop.fitting.api import FIT_STAGES
from voiceloop.runtime.progress import ProgressEvent
from voiceloop.studio.fit_messages import ProgressMessage
from voiceloop.studio.fit_progress import STAGE_ESTIMATES, estimate_progress


def make_message(timestamp, stage, completed=0, total=None, task="Working", unit="step"):
    event = ProgressEvent(stage=stage, task=task, completed=completed, total=total, unit=unit)
    return ProgressMessage(timestamp=timestamp, event=event)


def test_every_stage_has_an_estimate():
    assert tuple(STAGE_ESTIMATES) == FIT_STAGES


def test_bar_moves_before_any_event():
    first, second = (estimate_progress([], 0, now) for now in (2, 4))
    assert 0.01 < first.fraction < second.fraction
    assert second.seconds_left is None


def test_long_transcription_shows_its_own_progress():
    messages = [make_message(4000, "download", 30, 100, "Transcribing memo.m4a")]
    progress = estimate_progress(messages, 0, 4000)
    assert (progress.description, progress.seconds_left) == ("Transcribing memo.m4a (30%)", None)


@pytest.mark.parametrize("slowdown", [1, 4])
def test_steady_fit_is_predicted_after_long_transcription(slowdown):
    messages, fractions, now = [], [], 4000
    end_time = now + slowdown * sum(estimate.seconds for estimate in STAGE_ESTIMATES.values())
    for stage, estimate in STAGE_ESTIMATES.items():
        for completed in range(10):
            messages.append(make_message(now, stage, completed, 10))
            progress = estimate_progress(messages, 0, now)
            fractions.append(progress.fraction)
            if stage in ("train_phase2", "train_vocoder"):
                assert progress.seconds_left == pytest.approx(end_time - now, rel=0.1)
            now += slowdown * estimate.seconds / 10
    assert fractions == sorted(set(fractions))
    assert 0.9 < fractions[-1] < 1
