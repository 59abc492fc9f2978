import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from voiceloop import Voice, VoiceLoopError
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile

BUNDLED_NOTICE = (BUNDLED_VOICE_DIRECTORY / "NOTICE").read_text()


@pytest.mark.parametrize("fixture_path", ["format1/world.vloop", "format2"])
@pytest.mark.slow
def test_corrupt_byte_is_reported_or_harmless(fixture_path, path):
    original = replace(VoiceFile.read(Path(__file__).parent / fixture_path), notice="Credit.")
    original.write(path)
    intact = path.read_bytes()
    offsets = [*range(0, len(intact), 997), *range(len(intact) - 1500, len(intact), 7)]
    corrupted = [intact[:i] + bytes([intact[i] ^ 0x55]) + intact[i + 1 :] for i in offsets]
    error_count = 0
    for data in [b"", intact[:-30], *corrupted]:
        path.write_bytes(data)
        try:
            loaded = VoiceFile.read(path)
        except VoiceLoopError as error:
            error_count += "is damaged" in str(error)
        else:
            assert loaded.notice == original.notice and list(loaded.weights) == [*original.weights]
            for name, array in original.weights.items():
                assert np.array_equal(loaded.weights[name], array)
    assert error_count > len(offsets) / 2


def test_newer_format_asks_for_upgrade(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("voice.json", '{"format": 99}')
    with pytest.raises(VoiceLoopError, match="upgrade voiceloop"):
        Voice.load(path)


def test_unknown_keys_and_graphs_are_ignored(tiny_voice, path, tmp_path):
    replace(tiny_voice, graphs=tiny_voice.graphs | {"more": tiny_voice.graphs["start"]}).write(path)
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(tmp_path / "later", "w") as target:
        header = json.loads(source.read("voice.json"))
        config = header["config"]
        for section in header, config, config["features"], header["model"], header["inference"]:
            section["later"] = 1
        target.writestr("voice.json", json.dumps(header))
        for name in set(source.namelist()) - {"voice.json"}:
            target.writestr(name, source.read(name))
    loaded = VoiceFile.read(tmp_path / "later")
    assert loaded.config == tiny_voice.config and set(loaded.graphs) == {"start", "step", "more"}


def test_notice_and_model_name_round_trip(tiny_voice, path):
    assert (tiny_voice.notice, tiny_voice.model.name) == ("", "loop")
    model = replace(tiny_voice.model, name="custom", options={"depth": [1, 2]})
    replace(tiny_voice, model=model, notice="© Zoë\n").write(path)
    loaded = VoiceFile.read(path)
    assert (loaded.notice, loaded.model) == ("© Zoë\n", model)


def test_saved_bundled_voice_contains_its_notice(voice, path):
    voice.save(path)
    with zipfile.ZipFile(path) as archive:
        assert archive.read("NOTICE").decode() == voice.notice == BUNDLED_NOTICE
    assert "Carnegie Mellon University" in voice.notice


def test_voice_fitted_without_notice_gets_bundled_one(tiny_voice, path):
    # Before voices stored a notice, a fitted voice had its base's statistics, as this one has.
    mean = VoiceFile.read(BUNDLED_VOICE_DIRECTORY).config.mean
    replace(tiny_voice, config=replace(tiny_voice.config, mean=mean)).write(path)
    with zipfile.ZipFile(path) as archive:
        assert "NOTICE" not in archive.namelist()
    assert Voice.load(path).notice == BUNDLED_NOTICE


def test_saved_voice_gives_same_audio_and_may_replace_its_source(tiny_voice, path):
    tiny_voice.write(path)
    original = Voice.load(path)
    original.save(str(path))
    np.testing.assert_array_equal(
        Voice.load(path).synthesize_phones(["h"]).samples, original.synthesize_phones(["h"]).samples
    )


@pytest.mark.parametrize("failure", ["unreadable voice", "full disk", "interrupt"])
def test_failed_save_keeps_existing_file(failure, tiny_voice, path, monkeypatch):
    tiny_voice.write(path)
    expected = path.read_bytes()
    voice_file = replace(tiny_voice, notice="New.")
    if failure == "unreadable voice":
        voice_file = replace(tiny_voice, weights=tiny_voice.weights | {"x": np.full(1, np.nan)})
    else:

        def fail_write(*_):
            raise OSError(28, "No space left") if failure == "full disk" else KeyboardInterrupt

        monkeypatch.setattr(zipfile.ZipFile, "writestr", fail_write)
    with pytest.raises(KeyboardInterrupt if failure == "interrupt" else VoiceLoopError):
        Voice(voice_file).save(path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == expected
