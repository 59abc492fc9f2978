"""A voice on disk: one zip file of JSON, arrays and ONNX graphs. docs/voices.md has the format."""

import io
import json
import tokenize
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import write_atomically
from voiceloop.runtime.settings import SettingsError
from voiceloop.voicefile.config import InferenceConfig, VoiceConfig, parse_stored_settings
from voiceloop.voicefile.errors import (
    RECOVERY_ADVICE,
    MalformedVoiceError,
    make_corrupt_voice_error,
    require_valid,
)
from voiceloop.voicefile.migrations import CURRENT_FORMAT, infer_notice, migrate_header
from voiceloop.voicefile.model_config import ModelConfig
from voiceloop.voicefile.quantization import is_quantization_name, pack_weights, unpack_weights
from voiceloop.voicefile.validation import validate_voice
from voiceloop.voicefile.zip_reader import MAX_ARCHIVE_BYTES, BoundedZipReader

VOICE_FILE_NAME = "voice.vloop"
BUNDLED_VOICE_DIRECTORY = Path(__file__).parents[1] / "bundled"

_HEADER_MEMBER = "voice.json"
_NOTICE_MEMBER = "NOTICE"
# What zipfile, json, numpy and the migrations raise for unexpected bytes and values.
_CORRUPTION_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, ArithmeticError, AttributeError),
    *(EOFError, LookupError, OSError, RuntimeError, SyntaxError, TypeError, ValueError),
)


@dataclass(frozen=True, kw_only=True)
class VoiceFile:
    """The contents of a voice file, in memory."""

    config: VoiceConfig
    model: ModelConfig
    inference: InferenceConfig
    weights: dict[str, np.ndarray]  # each name starts with its module, such as `network.`
    graphs: dict[str, bytes]  # they refer to the weights by name, and hold none
    notice: str = ""  # the licence notice that must accompany the weights
    source: str = field(default="the voice", compare=False)  # its name in error messages

    def get_module_weights(self, module_name: str) -> dict[str, np.ndarray]:
        """Return the weights of `module_name`, under their names in that PyTorch module."""
        prefix = f"{module_name}."
        return {
            name.removeprefix(prefix): array
            for name, array in self.weights.items()
            if name.startswith(prefix) and not is_quantization_name(name)
        }

    def write(self, path: Path, *, verify: bool = False) -> None:
        """Replace the file at `path` atomically. With `verify`, only if the new one reads back."""
        with write_atomically(path) as temporary_path, temporary_path.open("w+b") as stream:
            with zipfile.ZipFile(stream, "w") as archive:
                for name, data in self._serialize_members().items():
                    archive.writestr(zipfile.ZipInfo(name), data)  # undated, so reproducible
            if verify:
                self._read_stream(stream, self.source)

    def _serialize_members(self) -> dict[str, bytes]:
        # The header lists every member, which reveals a corrupt zip directory: no checksum does.
        weights = pack_weights(self.weights)
        weight_members = {name: f"weights/{name}.npy" for name in weights}
        graph_members = {name: f"graphs/{name}.onnx" for name in self.graphs}
        header = {
            "format": CURRENT_FORMAT,
            **{name: asdict(getattr(self, name)) for name in ("config", "model", "inference")},
            "weights": weight_members,
            "graphs": graph_members,
            **({"notice": _NOTICE_MEMBER} if self.notice else {}),
        }
        members = {_HEADER_MEMBER: json.dumps(header, indent=1).encode()}
        if self.notice:
            members[_NOTICE_MEMBER] = self.notice.encode()
        members |= {graph_members[name]: graph for name, graph in self.graphs.items()}
        for name, array in weights.items():
            np.save(buffer := io.BytesIO(), array)
            members[weight_members[name]] = buffer.getvalue()
        return members

    @classmethod
    def read(cls, path: Path) -> VoiceFile:
        """Read the voice at `path`: its file, or a directory such as `models` that holds it."""
        if path.is_dir():
            path /= VOICE_FILE_NAME
        if not path.exists():
            raise VoiceLoopError(
                f"there is no voice at {path}: name a .vloop file, or if the pipeline wrote this "
                f"one, {RECOVERY_ADVICE}"
            )
        if not path.is_file():
            raise VoiceLoopError(f"{path} is not a regular file: save the voice as one")
        with path.open("rb") as stream:
            return cls._read_stream(stream, str(path))

    @classmethod
    def _read_stream(cls, stream: BinaryIO, source: str) -> VoiceFile:
        try:
            size = stream.seek(0, io.SEEK_END)
            require_valid(size <= MAX_ARCHIVE_BYTES, f"it is over {MAX_ARCHIVE_BYTES >> 20} MiB")
            with zipfile.ZipFile(stream) as archive:
                return cls._read_archive(BoundedZipReader(archive, size), source)
        except (MalformedVoiceError, SettingsError) as error:
            raise make_corrupt_voice_error(source, error) from error
        except _CORRUPTION_ERRORS as error:
            raise make_corrupt_voice_error(source) from error

    @classmethod
    def _read_archive(cls, reader: BoundedZipReader, source: str) -> VoiceFile:
        header = json.loads(reader.read_bytes(_HEADER_MEMBER))
        require_valid(type(header["format"]) is int, "its format is not a whole number")
        if header["format"] > CURRENT_FORMAT:
            raise VoiceLoopError(
                f"{source} is a voice of format {header['format']}, and this version reads "
                f"up to {CURRENT_FORMAT}: upgrade voiceloop"
            )
        header = migrate_header(header)
        config = parse_stored_settings(VoiceConfig, header["config"], "config")
        model = parse_stored_settings(ModelConfig, header["model"], "model")
        inference = parse_stored_settings(InferenceConfig, header["inference"], "inference")
        weights = unpack_weights(
            {name: reader.read_array(member) for name, member in header["weights"].items()}
        )
        validate_voice(config, model, inference, weights)
        return cls(
            config=config,
            model=model,
            inference=inference,
            weights=weights,
            graphs={name: reader.read_bytes(member) for name, member in header["graphs"].items()},
            notice=reader.read_bytes(header["notice"]).decode()
            if "notice" in header
            else infer_notice(config.mean, BUNDLED_VOICE_DIRECTORY),
            source=source,
        )
