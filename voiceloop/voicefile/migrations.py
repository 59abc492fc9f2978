"""Upgrading a voice that an earlier version wrote, in memory."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from voiceloop.text.festival_phones import (
    FESTIVAL_TO_IPA,
    UNUSED_FESTIVAL_PHONE,
    get_festival_phone,
)
from voiceloop.text.languages import get_language
from voiceloop.text.phone_tables import rename_espeak_phones

VoiceHeader = dict[str, Any]  # the contents of voice.json

# The bundled voices that store no notice: a hash of each one's `config.mean`, and the text at
# which its part of the bundled NOTICE starts.
_BUNDLED_NOTICE_STARTS = {
    "c515522f086d3c57": "",  # 46 speakers, in formats 2 and 3
    "97ac6188762d7633": "This voice is free for use",  # format 1, trained on CMU ARCTIC alone
}


def _migrate_format_1(header: VoiceHeader) -> VoiceHeader:
    """Store what format 1 implied: its sample rate, two graphs, and the features' one vocoder."""
    config = dict(header["description"])
    config["features"] = {
        "kind": config["features"],
        "sample_rate": 16_000,
        "hop_ms": config.pop("hop_ms"),
        "fft_size": 1024,
        "warping": 0.58,
        "settings": config.pop("settings"),
    }
    if config.get("frontend") == "festival":
        config["phones"] = _repair_festival_phones(config["phones"], config["marks"])
    vocoder = "world" if config["features"]["kind"] == "world" else "griffinlim"
    return {
        "format": 2,
        "config": config,
        "model": header["sizes"],
        "inference": header["finish"] | {"vocoder": vocoder},
        "weights": {f"network.{name}": f"weights/{name}.npy" for name in header["weights"]},
        "graphs": {name: f"graphs/{name}.onnx" for name in ("start", "step")},
    }


def _repair_festival_phones(phones: list[str], marks: int) -> list[str]:
    """Correct the names that came from format 1's table of the original release's phones.

    That table lacked id 17, so each later id had the name of the next.
    A converted checkpoint, which has no marks, always took that table. A voice trained on the
    original's data took it only where the files had no readable table of their own. That shows
    when id 41 is named ʒ and id 42 has no name; otherwise the names are taken to be right.
    """
    if marks == 0 or {"ʒ", "#42"} <= set(phones):
        shifted_phones = [
            *(phone for phone in FESTIVAL_TO_IPA.values() if phone != UNUSED_FESTIVAL_PHONE),
            "#42",
        ]
        corrections = {
            phone: get_festival_phone(phone_id) for phone_id, phone in enumerate(shifted_phones)
        }
    else:
        corrections = {"i": UNUSED_FESTIVAL_PHONE, "#42": "ʒ"}
    return [corrections.get(phone, phone) for phone in phones]


def _migrate_format_2(header: VoiceHeader) -> VoiceHeader:
    """Raise the number only: format 3 also allows `DynamicQuantizeMatMul` in graphs."""
    return header | {"format": 3}


def _migrate_format_3(header: VoiceHeader) -> VoiceHeader:
    """Rename the phones outside English. Each new setting has a default that format 3 implied."""
    config = dict(header["config"])
    if not config["language"].lower().startswith("en"):
        replacements = get_language(config["language"]).compound_phones
        config["phones"] = rename_espeak_phones(config["phones"], replacements)
    return header | {"format": 4, "config": config}


_MIGRATIONS: dict[int, Callable[[VoiceHeader], VoiceHeader]] = {
    1: _migrate_format_1,
    2: _migrate_format_2,
    3: _migrate_format_3,
}
CURRENT_FORMAT = max(_MIGRATIONS) + 1


def migrate_header(header: VoiceHeader) -> VoiceHeader:
    """Return `header` in the current format."""
    while header["format"] != CURRENT_FORMAT:
        header = _MIGRATIONS[header["format"]](header)
    return header


def infer_notice(mean: list[float], bundled_directory: Path) -> str:
    """Return the notice of a voice that stores none, or "" if its origin is unknown.

    Fitting keeps the base's frame statistics, so `mean` identifies a bundled voice and every voice
    that was fitted from it. `bundled_directory` holds their NOTICE.
    """
    start = _BUNDLED_NOTICE_STARTS.get(hashlib.sha256(json.dumps(mean).encode()).hexdigest()[:16])
    if start is None:
        return ""
    notice = (bundled_directory / "NOTICE").read_text(encoding="utf-8")
    return notice[notice.index(start) :]
