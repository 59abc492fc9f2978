from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Meta

from voiceloop.runtime.settings import SettingsError, parse_settings


@dataclass(frozen=True, kw_only=True)
class PhaseSettings:
    rate: Annotated[float, Meta(gt=0)]
    steps: int | None = None
    dilations: tuple[int, ...] = ()

    def __post_init__(self):
        if self.steps == 13:
            raise ValueError("steps is 13, and must be even")


@dataclass(frozen=True, kw_only=True)
class ProjectSettings:
    source: Path = Path()
    speaker: str | None = None
    sample_rate: Literal["auto", 16_000] = "auto"
    phases: dict[str, PhaseSettings] = field(default_factory=dict)
    custom: dict[str, Any] = field(default_factory=dict)


def test_yaml_values_are_converted():
    phases = {"a": {"rate": "1e-4", "dilations": [1, 2]}}
    values = {"source": 19, "speaker": 19, "phases": phases, "custom": {"x": [None]}}
    assert parse_settings(ProjectSettings, values) == ProjectSettings(
        source=Path("19"),
        speaker="19",
        phases={"a": PhaseSettings(rate=0.0001, dilations=(1, 2))},
        custom={"x": [None]},
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sorce": "a"}, "unknown param 'sorce': did you mean 'source'"),
        ({"source": []}, r"param source is \[\]: expected a path"),
        ({"sample_rate": 8000}, "param sample_rate is 8000: expected one of 'auto', 16000"),
        ({"phases": {"a": {}}}, "param phases.a.rate is missing"),
        ({"phases": {"a": {"rate": 0}}}, "param phases.a.rate is 0: expected `float` > 0"),
        ({"phases": {"a": {"rate": float("nan")}}}, "param phases.a.rate is nan"),
        ({"phases": {"a": {"rate": 1, "step": 1}}}, "did you mean 'phases.a.steps'"),
        ({"phases": {"a": {"rate": 1, "steps": 13}}}, "in phases.a, steps is 13"),
        (None, "the top level is None"),
    ],
)
def test_error_names_setting_and_value(values, message):
    with pytest.raises(SettingsError, match=message):
        parse_settings(ProjectSettings, values)


def test_stored_settings_may_have_unknown_keys_but_no_wrong_types():
    options = {"strict_types": True, "ignore_unknown": True}
    assert parse_settings(PhaseSettings, {"rate": 1, "new": 0}, **options) == PhaseSettings(rate=1)
    for steps in "2", True, 2.0:
        with pytest.raises(SettingsError, match="steps"):
            parse_settings(PhaseSettings, {"rate": 1, "steps": steps}, **options)


KEYS = st.sampled_from(["source", "speaker", "sample_rate", "phases", "rate", "steps", "custom", 1])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)


@given(st.recursive(SCALARS, lambda items: st.lists(items) | st.dictionaries(KEYS, items)))
def test_any_data_gives_settings_or_one_line(values):
    try:
        assert isinstance(parse_settings(ProjectSettings, values), ProjectSettings)
    except SettingsError as error:
        assert len(str(error).splitlines()) == 1
