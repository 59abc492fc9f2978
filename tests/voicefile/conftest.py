import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from voiceloop import VoiceLoopError
from voiceloop.voicefile.archive import VoiceFile


@pytest.fixture(scope="session")
def tiny_voice():
    return VoiceFile.read(Path(__file__).with_name("format1") / "world.vloop")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "v.vloop"


@pytest.fixture
def expect_corrupt(path, capfd):
    """Expect one short line that names `path`, the cause and the fix, and no other output."""

    @contextmanager
    def expect_error(cause=""):
        with pytest.raises(VoiceLoopError, match=re.escape(cause) or None) as caught:
            yield
        message = str(caught.value)
        assert message.startswith(f"{path} is damaged") and "copy it again" in message
        assert message.isprintable() and len(message) < len(str(path)) + 350
        assert capfd.readouterr() == ("", "")

    return expect_error
