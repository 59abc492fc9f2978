import pytest

from voiceloop import VoiceLoopError
from voiceloop.runtime.registry import Registry


def test_entry_is_imported_only_when_requested():
    registry = Registry("codec", {"json": "json:dumps", "absent": "no_such_module:encode"})
    registry.register("plain", str)
    assert list(registry) == ["json", "absent", "plain"] and "absent" in registry
    assert registry["json"]([1]) == "[1]" and registry["plain"] is str


def test_unknown_and_repeated_names_are_refused():
    registry = Registry("codec", {"plain": str})
    with pytest.raises(VoiceLoopError, match="unknown codec 'plian': did you mean 'plain'"):
        registry["plian"]
    with pytest.raises(ValueError, match="registered already"):
        registry.register("plain", repr)
