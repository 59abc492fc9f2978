"""Training and running the Montreal Forced Aligner (MFA) on our own phones."""

import io
import json
import os
import time
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from voiceloop.align.mfa_install import ensure_mfa_installed
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.progress import ProgressTask
from voiceloop.runtime.subprocesses import start_supervised_process
from voiceloop.runtime.temporary_directories import create_temporary_directory
from voiceloop.runtime.workers import get_worker_count
from voiceloop.text.inventory import PhoneInventory

SAMPLE_RATE = 16_000  # of the clips; the bundled model was trained at it

# A twentieth of MFA's default schedule, which is made for corpora of many speakers and hours.
_TRAINING_SCHEDULE = {
    "training": [
        {"monophone": {"subset": 600, "num_iterations": 20, "max_gaussians": 500}},
        {"triphone": {"subset": 0, "num_iterations": 10, "num_leaves": 500, "max_gaussians": 3000}},
    ]
}
# MFA lower-cases and splits words, and interprets digits and IPA. So each phone is encoded as its
# bytes in plain letters, and each word as its phones, which also leaves no choice of pronunciation.
_PHONE_PREFIX = "q"
_DIGITS_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_LETTERS_TO_DIGITS = str.maketrans("ghijklmnop", "0123456789")
_POLL_INTERVAL_SECONDS = 0.2


@dataclass(frozen=True)
class MfaClip:
    """One utterance for MFA."""

    speaker_index: int
    samples: np.ndarray  # int16, at SAMPLE_RATE
    words: list[list[str]]  # the phones of each


def train_acoustic_model(clips: Iterable[MfaClip], audio_seconds: float) -> bytes:
    """Train on `clips`, and return MFA's zip file. `audio_seconds` is for estimating progress."""
    with create_temporary_directory("mfa") as directory:
        _write_corpus(directory, clips, None)
        (directory / "schedule.yaml").write_text(json.dumps(_TRAINING_SCHEDULE))
        arguments = ["train", "corpus", "words.dict", "model.zip", "--config_path", "schedule.yaml"]
        _run_mfa(directory, arguments, "Training the aligner", 20 + audio_seconds / 60)
        return (directory / "model.zip").read_bytes()


def align_clips(
    clips: Iterable[MfaClip], audio_seconds: float, model: bytes
) -> list[np.ndarray | None]:
    """Align `clips` with the acoustic `model`. `audio_seconds` is for estimating progress.

    Each clip gets start and end times [phones, 2] in seconds, or None if MFA found no path.
    """
    with create_temporary_directory("mfa") as directory:
        phone_counts = _write_corpus(directory, clips, _read_model_inventory(model))
        (directory / "model.zip").write_bytes(model)
        arguments = ["align", "corpus", "words.dict", "model.zip", "out", "--output_format", "json"]
        _run_mfa(directory, arguments, "Aligning", 10 + audio_seconds / 300)
        return [
            _read_phone_times(directory / "out" / f"{name}.json", phone_count)
            for name, phone_count in phone_counts.items()
        ]


def _encode_phone(phone: str) -> str:
    return _PHONE_PREFIX + phone.encode().hex().translate(_DIGITS_TO_LETTERS)


def _decode_phone(label: str) -> str:
    return bytes.fromhex(label.removeprefix(_PHONE_PREFIX).translate(_LETTERS_TO_DIGITS)).decode()


def _read_model_inventory(model: bytes) -> PhoneInventory:
    with zipfile.ZipFile(io.BytesIO(model)) as archive:
        name = next(name for name in archive.namelist() if name.endswith("meta.json"))
        labels = sorted(json.loads(archive.read(name))["phones"])
    return PhoneInventory(list(map(_decode_phone, labels)))


def _write_corpus(
    directory: Path, clips: Iterable[MfaClip], inventory: PhoneInventory | None
) -> dict[str, int]:
    """Write a corpus and a dictionary, and return each clip's phone count by its file name.

    With an `inventory`, each phone is replaced by the nearest one in it.
    """
    dictionary: dict[str, str] = {}
    phone_counts = {}
    for index, clip in enumerate(clips):
        name = f"s{clip.speaker_index}/u{index}"
        path = directory / "corpus" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path.with_suffix(".wav"), clip.samples, SAMPLE_RATE)
        words = clip.words
        if inventory:
            words = [list(map(inventory.find_nearest_phone, phones)) for phones in words]
        words = [list(map(_encode_phone, phones)) for phones in words]
        path.with_suffix(".lab").write_text(" ".join("".join(labels) for labels in words))
        dictionary |= {"".join(labels): " ".join(labels) for labels in words}
        phone_counts[name] = sum(map(len, words))
    lines = (f"{word}\t{pronunciation}\n" for word, pronunciation in sorted(dictionary.items()))
    (directory / "words.dict").write_text("".join(lines))
    return phone_counts


def _run_mfa(
    directory: Path, arguments: list[str], description: str, expected_seconds: float
) -> None:
    installation = ensure_mfa_installed()
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    environment |= {
        "PATH": os.pathsep.join([*map(str, installation.binary_directories), os.environ["PATH"]]),
        "MFA_ROOT_DIR": str(directory / "root"),
        "PYTHONNOUSERSITE": "1",
        "PYTHONUTF8": "1",
    }
    command = [str(installation.python_path), "-m", "montreal_forced_aligner", *arguments]
    # --single_speaker only splits jobs evenly and skips speaker adaptation, which we do not train.
    command += ["--num_jobs", str(get_worker_count()), "--single_speaker"]
    command += ["--use_mp", "--no_use_postgres"]
    log_path = directory / "log.txt"
    with (
        log_path.open("wb") as log_file,
        ProgressTask(description, 100, unit="%") as task,
        start_supervised_process(command, directory, environment, log_file) as process,
    ):
        start_time = time.monotonic()
        while process.poll() is None:
            time.sleep(_POLL_INTERVAL_SECONDS)
            # MFA reports no overall progress, so it is estimated from the elapsed time.
            elapsed = time.monotonic() - start_time
            percentage = int(100 * elapsed / max(expected_seconds, 1.1 * elapsed))
            task.advance(percentage - task.completed)
        if not process.returncode:
            task.advance(100 - task.completed)
    if process.returncode:
        log_tail = " ".join(log_path.read_text("utf-8", "replace").split()[-40:])
        raise VoiceLoopError(
            f"mfa {arguments[0]} failed ({log_tail}): check that the transcripts match the "
            "recordings and the language, and that there are ten minutes of them"
        )


def _read_phone_times(path: Path, phone_count: int) -> np.ndarray | None:
    if not path.exists():
        return None
    entries = json.loads(path.read_bytes())["tiers"]["phones"]["entries"]
    times = [(start, end) for start, end, label in entries if label.startswith(_PHONE_PREFIX)]
    return np.array(times).round(3) if len(times) == phone_count else None
