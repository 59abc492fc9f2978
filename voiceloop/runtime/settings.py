"""The one validator for settings: params, a voice's stored settings and requests."""

import reprlib
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec

from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error

SHAPES_RESULTS = False


class SettingsError(VoiceLoopError):
    """An invalid setting. `name` is its dotted path."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


def parse_settings[T](
    settings_type: type[T],
    values: object,
    section: str = "",
    *,
    noun: str = "param",
    strict_types: bool = False,
    ignore_unknown: bool = False,
) -> T:
    """Build the dataclass `settings_type` from `values`, or raise a `SettingsError`.

    Fields state their ranges with `Annotated[..., msgspec.Meta(...)]`, and `__post_init__` may
    raise `ValueError`.

    Args:
        settings_type: A dataclass, or any other type that msgspec converts to.
        values: Data from YAML or JSON.
        section: The dotted path of `values`, for messages.
        noun: What messages call a setting.
        strict_types: Refuse what YAML needs converted: `"1e-4"` as a number, or 19 as a name.
        ignore_unknown: Skip keys that are not fields, in place of refusing them.
    """
    return _SettingsParser(noun, strict_types, ignore_unknown).parse_value(
        settings_type, values, section
    )


@dataclass(frozen=True)
class _SettingsParser:
    """Walks nested dataclasses, since msgspec's errors name neither a value nor an unknown key."""

    noun: str
    strict_types: bool
    ignore_unknown: bool

    def parse_value(self, hint: Any, value: object, name: str) -> Any:
        arguments = get_args(hint)
        if get_origin(hint) is Union and value is not None and arguments[1:] == (NoneType,):
            return self.parse_value(arguments[0], value, name)
        if isinstance(value, dict):
            prefix = f"{name}." if name else ""
            if is_dataclass(hint):
                return self._parse_dataclass(hint, value, prefix)
            if get_origin(hint) is dict:
                return {
                    key: self.parse_value(arguments[1], item, f"{prefix}{key}")
                    for key, item in value.items()
                }
        if hint in (str, Path) and type(value) is int and not self.strict_types:
            value = str(value)
        try:
            return msgspec.convert(value, hint, strict=self.strict_types, dec_hook=_decode_path)
        except msgspec.ValidationError as error:
            cause = f"{str(error)[0].lower()}{str(error)[1:]}"
            if get_origin(hint) is Literal:
                cause = f"expected one of {', '.join(map(repr, arguments))}"
            subject = f"{self.noun} {name}" if name else "the top level"
            raise SettingsError(f"{subject} is {reprlib.repr(value)}: {cause}", name) from None

    def _parse_dataclass(self, settings_type: Any, values: dict[Any, Any], prefix: str) -> Any:
        hints = get_type_hints(settings_type, include_extras=True)
        known_fields = {field.name: field for field in fields(settings_type) if field.init}
        for key in values:
            if key not in known_fields and not self.ignore_unknown:
                choices = [prefix + name for name in known_fields]
                error = make_unknown_name_error(self.noun, f"{prefix}{key}", choices)
                raise SettingsError(str(error), f"{prefix}{key}")
        arguments = {}
        for key, field in known_fields.items():
            if key in values:
                arguments[key] = self.parse_value(hints[key], values[key], prefix + key)
            elif field.default is MISSING and field.default_factory is MISSING:
                raise SettingsError(f"{self.noun} {prefix}{key} is missing", prefix + key)
        try:
            return settings_type(**arguments)
        except ValueError as error:
            section = prefix.removesuffix(".")
            message = f"in {section}, {error}" if section else str(error)
            raise SettingsError(message, section) from None


def _decode_path(hint: type, value: Any) -> Path:
    if hint is not Path:
        raise NotImplementedError(f"settings cannot have the type {hint}")
    if not isinstance(value, str | Path):
        raise TypeError("Expected a path")
    return Path(value)
