import pytest

from voiceloop.data.records import RejectedRecording
from voiceloop.fitting.verdict import FitVerdict


def make_verdict(**changes):
    fields = {"name": "anna", "recorded_minutes": 3.0, "minutes": 2.1}
    return FitVerdict(**fields | {"samples": [], "rejects": [], "comparison": None} | changes)


@pytest.mark.parametrize(("recorded_minutes", "has_advice"), [(3.0, False), (2.2, True)])
def test_more_recording_is_advised_only_if_less_was_given(recorded_minutes, has_advice):
    summary = make_verdict(recorded_minutes=recorded_minutes).summary
    assert ("3 minutes" in summary) == has_advice


def test_page_escapes_names_and_lists_rejects():
    reject = RejectedRecording("<b>take", "anna", "silent")
    page = make_verdict(name="<i>anna", rejects=[reject]).render_page()
    assert "&lt;b&gt;take: silent" in page and "<i>" not in page and "<b>" not in page


@pytest.mark.parametrize(
    ("likeness", "grade"), [(0.8, "similar"), (0.6, "uncertain"), (-0.1, "different")]
)
def test_summary_grades_likeness_if_it_was_measured(likeness, grade):
    assert f"'{grade}'" in make_verdict(likeness=likeness).summary
    assert "grade" not in make_verdict().summary
