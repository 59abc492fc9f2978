import logging
from functools import partial

import pytest
from tqdm import tqdm

from voiceloop.runtime import terminal
from voiceloop.runtime.progress import ProgressTask, enter_stage, send_progress_to, track_progress


@pytest.fixture(autouse=True)
def enabled_bars(monkeypatch):
    monkeypatch.setattr("tqdm.tqdm", partial(tqdm, disable=False))


def test_callback_receives_start_steps_and_end_with_stage():
    events = []
    with send_progress_to(events.append), enter_stage("align"):
        assert list(track_progress("ab", "Aligning")) == ["a", "b"]
    list(track_progress("ab", "After the block"))
    assert {(event.stage, event.task, event.total) for event in events} == {
        ("align", "Aligning", 2)
    }
    states = [(event.completed, event.is_final) for event in events]
    assert states == [(0, False), (1, False), (2, False), (2, True)]


def test_library_prints_no_progress(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "BAR_DELAY_SECONDS", 0)
    list(track_progress("ab", "Aligning"))
    assert capsys.readouterr() == ("", "")


def test_terminal_shows_bars_and_messages_and_exits_with_one_line(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "BAR_DELAY_SECONDS", 0)
    logger = logging.getLogger("voiceloop.example")
    with pytest.raises(SystemExit, match="error: disk"), terminal.report_to_terminal():
        with ProgressTask("Training", 4, completed=1) as task:
            task.advance(3, detail="loss 0.5")
        logger.info("Resuming")
        logger.warning("no GPU")
        raise OSError("disk")
    printed = capsys.readouterr().err
    assert "Training: 100%" in printed and "loss 0.5" in printed
    assert printed.endswith("Resuming\nwarning: no GPU\n")
