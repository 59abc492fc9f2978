"""The voices being served, and the names by which a request selects a speaker."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error
from voiceloop.server.limits import RequestError
from voiceloop.synthesis.language_selection import is_same_language
from voiceloop.synthesis.speaker_listing import sort_speakers
from voiceloop.synthesis.style import parse_speaker_weights
from voiceloop.synthesis.voice import Voice
from voiceloop.text.language_codes import resolve_language
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VOICE_FILE_NAME

_OPENAI_VOICES = re.compile(
    "alloy|ash|ballad|cedar|coral|echo|fable|marin|nova|onyx|sage|shimmer|verse", re.IGNORECASE
)
_OPENAI_MODELS = re.compile(r"(tts-1|gpt-[\w.-]+-tts)(-[\w-]+)?")
_MAX_QUOTED_CHARACTERS = 100
_MAX_BLEND_CHARACTERS = 1000


@dataclass(frozen=True)
class SpeakerChoice:
    """A `speaker` or blend of the voice named `model`. `language` is their own, in BCP 47."""

    model: str
    speaker: str
    language: str


class VoiceCatalogue:
    """The served voices and their speakers.

    Args:
        voices: Each voice by its model name. The first is the default.
        bundled_model: The model name of the bundled voice, whose speakers' names are public.
    """

    def __init__(self, voices: Mapping[str, Voice], bundled_model: str | None = None) -> None:
        self.voices, self.bundled_model = dict(voices), bundled_model
        # A fitted voice keeps the speakers of its base, so names often repeat.
        self.speakers: dict[str, SpeakerChoice] = {}
        for model, voice in voices.items():
            for speaker in sort_speakers(voice.speakers, voice.default_speaker):
                name = f"{model}/{speaker}" if speaker in self.speakers else speaker
                self.speakers[name] = self._make_choice(model, speaker)
        self.languages = list(
            dict.fromkeys(code for voice in voices.values() for code in voice.languages)
        )

    @classmethod
    def from_paths(cls, paths: Sequence[Path]) -> VoiceCatalogue:
        """Load the voices at `paths`, or the bundled voice if there are none."""
        voices: dict[str, Voice] = {}
        bundled_model = None
        for path in paths or [BUNDLED_VOICE_DIRECTORY]:
            if str(path) == "bundled" and not path.exists():
                path = BUNDLED_VOICE_DIRECTORY
            model = stem = (
                path.absolute().parent.name
                if path.name == VOICE_FILE_NAME
                else path.absolute().stem
            )
            suffix_number = 1
            while model in voices:
                suffix_number += 1
                model = f"{stem}-{suffix_number}"
            voices[model] = Voice.load(path)
            if path == BUNDLED_VOICE_DIRECTORY:
                bundled_model = model
        return cls(voices, bundled_model)

    def resolve_models(self, name: str | None) -> list[str]:
        """Return the models that `name` selects. OpenAI's model names select all."""
        if not name or (name not in self.voices and _OPENAI_MODELS.fullmatch(name)):
            return list(self.voices)
        if name not in self.voices:
            message = _describe_unknown_name("model", name, [*self.voices, "tts-1"])
            raise RequestError(message, "model_not_found", 404, "model")
        return [name]

    def select_language_speaker(self, language: str) -> SpeakerChoice:
        """Return the first speaker of the dialect of the tag `language`, or else of its language.

        If there is neither, the default speaker reads it.
        """
        code = self.resolve_language_tag(language)
        return min(
            self.speakers.values(),
            key=lambda choice: (
                not is_same_language(choice.language, code),
                choice.language.lower() != code.lower(),
            ),
        )

    def resolve_language_tag(self, language: str) -> str:
        """Return the espeak code of the tag `language`, or raise `RequestError`."""
        try:
            return resolve_language(language[:_MAX_QUOTED_CHARACTERS], self.languages)
        except VoiceLoopError as error:
            raise RequestError(str(error), param="language") from None

    def select_speaker(self, name: str | None, models: Sequence[str]) -> SpeakerChoice:
        """Find `name` in the first of `models` that has it.

        `name` is a speaker, a blend, `model/speaker`, a model or one of OpenAI's voices.
        """
        default_speaker = self.voices[models[0]].default_speaker
        name = (name or default_speaker)[:_MAX_BLEND_CHARACTERS]
        candidates = [(model, name) for model in models]
        for model, voice in self.voices.items():
            if name == model:
                candidates.append((model, voice.default_speaker))
            elif name.startswith(f"{model}/"):
                candidates.append((model, name.removeprefix(f"{model}/")))
        if _OPENAI_VOICES.fullmatch(name):
            candidates.append((models[0], default_speaker))
        for model, speaker in candidates:
            try:
                parse_speaker_weights(speaker, self.voices[model].speakers)
                return self._make_choice(model, speaker)
            except VoiceLoopError as error:
                message = str(error)
        if "=" not in name:
            known_names = [key for key, choice in self.speakers.items() if choice.model in models]
            message = _describe_unknown_name("voice", name, known_names)
        raise RequestError(message, param="voice")

    def _make_choice(self, model: str, speaker: str) -> SpeakerChoice:
        voice = self.voices[model]
        weights = parse_speaker_weights(speaker, voice.speakers)
        main_speaker = voice.speakers[weights.index(max(weights))]
        return SpeakerChoice(model, speaker, to_language_tag(voice.speaker_languages[main_speaker]))


def to_language_tag(espeak_code: str) -> str:
    """Return `espeak_code` as BCP 47 writes it, with its region in upper case."""
    return re.sub(r"(?<=-)[a-z]{2}\b", lambda region: region[0].upper(), espeak_code, count=1)


def _describe_unknown_name(kind: str, name: str, choices: Sequence[str]) -> str:
    return str(make_unknown_name_error(kind, name[:_MAX_QUOTED_CHARACTERS], choices))
