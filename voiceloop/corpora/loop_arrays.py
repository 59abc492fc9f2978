"""The original release's data files: an `.npz` for each utterance, and `norm.dat`."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceloop.corpora.pickled_arrays import read_pickled_array
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.festival_phones import (
    FESTIVAL_TO_IPA,
    convert_festival_to_ipa,
    get_festival_phone,
)
from voiceloop.voicefile.world_columns import WORLD_COLUMN_COUNT

HOP_MS = 5
SAMPLE_RATE = 16_000
NORM_PATH = Path("norm_info/norm.dat")  # within a data directory
FEATURE_DIRECTORY_NAMES = "numpy_features", "numpy_features_valid"

_MAX_PHONE_COUNT = 256
_ARRAY_KEYS = {"phonemes", "code2phone", "audio_features", "durations", "text"}


@dataclass(frozen=True)
class LoopArrays:
    """The contents of one utterance's `.npz` file."""

    phone_ids: np.ndarray  # [phones]
    phone_names: list[str]  # Festival's, indexed by phone id
    frames: np.ndarray | None  # [time, 63], normalised
    durations: np.ndarray | None  # [phones], in frames
    text: str

    @property
    def phones(self) -> list[str]:
        """The phones in IPA, according to the file's own table where it has one."""
        ipa_phones = [convert_festival_to_ipa(name) for name in self.phone_names]
        return [
            ipa_phones[phone_id] if phone_id < len(ipa_phones) else get_festival_phone(phone_id)
            for phone_id in self.phone_ids
        ]


def read_loop_arrays(path: Path) -> LoopArrays:
    """Read and validate the `.npz` file `path`, without running any pickled code."""
    arrays, pickled_items = {}, {}
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            for key in _ARRAY_KEYS.intersection(file):
                try:
                    arrays[key] = np.asarray(file[key])
                except ValueError:  # NumPy pickled it
                    assert file.zip is not None
                    pickled_items[key] = read_pickled_array(file.zip.read(f"{key}.npy"))
    except zipfile.BadZipFile, zlib.error, EOFError, KeyError, MemoryError:
        raise VoiceLoopError(f"{path.name} is damaged or is not an .npz: copy it again") from None
    phone_ids, frames = arrays.get("phonemes", np.empty(0)).ravel(), arrays.get("audio_features")
    if not (
        phone_ids.dtype.kind in "iu"
        and len(phone_ids)
        and 0 <= phone_ids.min() <= phone_ids.max() < _MAX_PHONE_COUNT
    ):
        raise VoiceLoopError(f"{path.name} has no phone ids: give it an integer array `phonemes`")
    if frames is not None and not (
        frames.dtype.kind == "f"
        and frames.shape[1:] == (WORLD_COLUMN_COUNT,)
        and np.isfinite(frames).all()
    ):
        raise VoiceLoopError(f"{path.name} has bad `audio_features`: give frames of 63 numbers")
    phone_table, text_items = (
        pickled_items.get(key, arrays.get(key, np.empty(0)).ravel().tolist())
        for key in ("code2phone", "text")
    )
    phone_names = _parse_phone_table(phone_table)
    if phone_names is None:
        raise VoiceLoopError(
            f"{path.name} has a `code2phone` that is no table of phones: give a name for each id, "
            "or leave it out to use the original's table"
        )
    text = " ".join(item for item in map(_decode_bytes, text_items or []) if type(item) is str)
    return LoopArrays(phone_ids, phone_names, frames, arrays.get("durations"), text.strip())


def _parse_phone_table(table: list[object] | None) -> list[str] | None:
    """Return phone names by id, from a list of names or one dictionary in either direction.

    The original release's names fill any gaps. An invalid `table` gives None.
    """
    if table is None:
        return None
    if len(table) == 1 and isinstance(table[0], list | tuple):
        table = list(table[0])
    pairs = table[0].items() if len(table) == 1 and type(table[0]) is dict else enumerate(table)
    names = dict(enumerate(FESTIVAL_TO_IPA))
    for pair in pairs:
        match tuple(map(_decode_bytes, pair)):
            case (int(phone_id), str(name)) | (str(name), int(phone_id)) if (
                0 <= phone_id < _MAX_PHONE_COUNT and len(name.split()) == 1
            ):
                names[phone_id] = name.strip()
            case _:
                return None
    return [
        names.get(phone_id) or get_festival_phone(phone_id) for phone_id in range(max(names) + 1)
    ]


def _decode_bytes(item: object) -> object:
    """Decode `item` if it is bytes, as Python 2 saved strings."""
    return item.decode(errors="replace") if type(item) is bytes else item


def write_loop_arrays(path: Path, arrays: LoopArrays) -> None:
    """Write `arrays`, which must have frames and durations, to the `.npz` file `path`."""
    assert arrays.frames is not None and arrays.durations is not None
    np.savez_compressed(
        path,
        file_id=path.stem,
        phonemes=arrays.phone_ids.astype(np.int32),
        code2phone=arrays.phone_names,
        audio_features=arrays.frames.astype(np.float32),
        durations=arrays.durations.astype(np.int32),
        text=arrays.text,
    )


def read_normalization_statistics(*candidate_paths: Path) -> np.ndarray:
    """Read the [2, 63] means and deviations from the first of `candidate_paths` that exists."""
    path = next((path for path in candidate_paths if path.is_file()), None)
    if path is None:
        raise VoiceLoopError(
            "norm.dat is missing: copy it from the training data's norm_info to "
            f"{candidate_paths[0]}"
        )
    values = np.fromfile(path, "<f4")
    if (
        len(values) != 2 * WORLD_COLUMN_COUNT
        or not np.isfinite(values).all()
        or values[WORLD_COLUMN_COUNT:].min() < 0
    ):
        raise VoiceLoopError(f"{path} is not 63 means and 63 deviations in float32: copy it again")
    return values.reshape(2, WORLD_COLUMN_COUNT)
