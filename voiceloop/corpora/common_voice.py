"""Mozilla's Common Voice: sentences that volunteers recorded at home, and others validated."""

from pathlib import Path

from voiceloop.corpora.transcripts import read_lines
from voiceloop.data.records import CorpusManifest, Utterance
from voiceloop.runtime.errors import VoiceLoopError

_REQUIRED_COLUMNS = {"client_id", "path", "sentence", "down_votes", "locale"}
_SPEAKER_ID_LENGTH = 12  # of the 128 digits of a client's id
_MAX_CLIPS_PER_SPEAKER = 60  # a few donors have recorded thousands
_LANGUAGES_BY_LOCALE = {"en": "en-us", "fr": "fr-fr", "pt": "pt-br"} | {
    locale: locale for locale in ("de", "es", "it", "nl", "ru")
}
_NON_RHOTIC_ACCENTS = "England English", "Australian English", "New Zealand English"


def list_common_voice(files: list[Path]) -> CorpusManifest:
    """List the clips in each `validated.tsv` of `files` that no listener voted against.

    Only the base's languages are read. A speaker's name is their locale and a part of their id.
    """
    available_files = set(files)
    clips_by_speaker: dict[str, dict[str, Utterance]] = {}
    languages = {}
    for table_path in (path for path in files if path.name == "validated.tsv"):
        for row in _read_rows(table_path):
            audio_path = table_path.parent / "clips" / row["path"]
            is_usable = row["down_votes"] == "0" and audio_path in available_files
            if is_usable and row["locale"] in _LANGUAGES_BY_LOCALE:
                speaker = f"{row['locale']}-{row['client_id'][:_SPEAKER_ID_LENGTH]}"
                languages[speaker] = _get_language(row["locale"], row.get("accents", ""))
                utterance = Utterance(audio_path.stem, speaker, row["sentence"], audio_path)
                clips_by_speaker.setdefault(speaker, {})[utterance.id] = utterance
    utterances = [
        clips[clip_id]
        for _, clips in sorted(clips_by_speaker.items())
        for clip_id in sorted(clips)[:_MAX_CLIPS_PER_SPEAKER]
    ]
    return CorpusManifest(utterances, [], speaker_languages=languages)


def _read_rows(path: Path) -> list[dict[str, str]]:
    """Return the complete rows of the table `path`, in which a quotation mark is only text."""
    header, *rows = (line.split("\t") for line in read_lines(path) or [""])
    if missing_columns := _REQUIRED_COLUMNS - set(header):
        raise VoiceLoopError(
            f"{path} has no column {min(missing_columns)}: use Common Voice's own file"
        )
    return [dict(zip(header, row, strict=True)) for row in rows if len(row) == len(header)]


def _get_language(locale: str, accents: str) -> str:
    """Return the espeak code for `locale`, given the `accents` that a donor listed."""
    is_british = accents.startswith(_NON_RHOTIC_ACCENTS) and "United States" not in accents
    return "en-gb" if is_british else _LANGUAGES_BY_LOCALE[locale]
