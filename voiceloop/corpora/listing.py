"""Building manifests: pairing recordings with transcripts, and selecting speakers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from voiceloop.corpora.file_discovery import select_best_format
from voiceloop.corpora.source_recordings import DirectoryScan, get_source_recordings
from voiceloop.corpora.speaker_names import get_speaker_key
from voiceloop.corpora.transcripts import (
    UnusableTextError,
    has_words,
    normalize_nfc,
    parse_prompts,
    read_lines,
    read_transcript,
)
from voiceloop.data.records import CorpusManifest, RejectedRecording, Utterance
from voiceloop.runtime.errors import make_unknown_name_error

UtteranceKey = tuple[str, str]  # speaker and id
# The types that YAML gives `[slt, bdl]`, `slt`, `slt,bdl` and `[19, 26]`.
NameList = tuple[str | int, ...] | str | int


def parse_names(value: NameList) -> list[str]:
    """Return the distinct names in the param `value`, in order."""
    names = value if isinstance(value, tuple) else str(value).replace(",", " ").split()
    return list(dict.fromkeys(normalize_nfc(str(name)) for name in names))


def build_manifest(entries: Iterable[Utterance | RejectedRecording]) -> CorpusManifest:
    """Sort `entries` by speaker and id, and reject those whose audio is not a regular file."""
    sorted_entries = sorted(
        map(_reject_special_file, entries), key=lambda entry: (entry.speaker, entry.id)
    )
    return CorpusManifest(
        [entry for entry in sorted_entries if isinstance(entry, Utterance)],
        [entry for entry in sorted_entries if isinstance(entry, RejectedRecording)],
    )


def _reject_special_file(entry: Utterance | RejectedRecording) -> Utterance | RejectedRecording:
    """Reject a FIFO or a device, since opening one, even to hash it, may block."""
    if isinstance(entry, RejectedRecording) or entry.audio.is_file():
        return entry
    cause = "is not an ordinary file" if entry.audio.exists() else "links to a missing file"
    return RejectedRecording(entry.id, entry.speaker, f"undecodable: {entry.audio.name} {cause}")


def pair_audio_with_text(
    audio_paths: Iterable[tuple[UtteranceKey, Path]], texts: Mapping[UtteranceKey, str | Path]
) -> CorpusManifest:
    """Join `audio_paths` and `texts` by key. A text is a transcript, or the path of one."""
    best_paths: dict[UtteranceKey, Path] = {}
    for key, path in audio_paths:
        best_paths[key] = select_best_format([best_paths.get(key, path), path])
    keys = best_paths.keys() | texts.keys()
    return build_manifest(_make_entry(key, best_paths.get(key), texts.get(key, "")) for key in keys)


def _make_entry(
    key: UtteranceKey, audio_path: Path | None, text: str | Path
) -> Utterance | RejectedRecording:
    speaker, utterance_id = key
    if audio_path is None:
        return RejectedRecording(utterance_id, speaker, "no audio")
    try:
        text = read_transcript(text) if isinstance(text, Path) else text
    except UnusableTextError as error:
        return RejectedRecording(utterance_id, speaker, f"no text: {error}")
    if not has_words(text):
        return RejectedRecording(utterance_id, speaker, "no text")
    return Utterance(utterance_id, speaker, text, audio_path)


def read_prompt_texts(path: Path, speaker: str) -> dict[UtteranceKey, str]:
    """Read the Festival prompt list `path` as the texts of `speaker`."""
    prompts = parse_prompts(read_lines(path))
    return {(speaker, utterance_id): text for _, utterance_id, text in prompts}


def list_speakers(manifest: CorpusManifest) -> list[str]:
    """Return the sorted speakers of `manifest`, including those who have only rejects."""
    speakers = {utterance.speaker for utterance in manifest.utterances}
    speakers |= {recording.speaker for recording in get_source_recordings(manifest)}
    return sorted(speakers | {reject.speaker for reject in manifest.rejects})


def select_speakers(manifest: CorpusManifest, speakers: Sequence[str]) -> CorpusManifest:
    """Filter `manifest` to `speakers`, in any spelling. No names, or `all`, selects everyone."""
    if not list_speakers(manifest) or list(speakers) in ([], ["all"]):
        return manifest
    return _filter_speakers(manifest, set(resolve_speakers(manifest, speakers)))


def resolve_speakers(manifest: CorpusManifest, speakers: Sequence[str]) -> list[str]:
    """Return each of `speakers` as `manifest` spells it, or raise if one is unknown."""
    available_speakers = {get_speaker_key(name): name for name in list_speakers(manifest)}
    for speaker in speakers:
        if get_speaker_key(speaker) not in available_speakers:
            raise make_unknown_name_error("speaker", speaker, available_speakers.values())
    return [available_speakers[get_speaker_key(speaker)] for speaker in speakers]


def split_by_language(manifest: CorpusManifest, default_language: str) -> dict[str, CorpusManifest]:
    """Return the part of `manifest` in each of its languages."""
    speakers_by_language = defaultdict(set)
    for speaker in list_speakers(manifest):
        speakers_by_language[manifest.speaker_languages.get(speaker, default_language)].add(speaker)
    return {
        language: _filter_speakers(manifest, speakers)
        for language, speakers in speakers_by_language.items()
    }


def _filter_speakers(manifest: CorpusManifest, selected: set[str]) -> CorpusManifest:
    utterances = [entry for entry in manifest.utterances if entry.speaker in selected]
    rejects = [entry for entry in manifest.rejects if entry.speaker in selected]
    recordings = [entry for entry in get_source_recordings(manifest) if entry.speaker in selected]
    if recordings:
        return DirectoryScan(utterances, rejects, recordings)
    return CorpusManifest(utterances, rejects)
