"""The `folder` corpus: a user's own recordings as an entry of `CORPORA`."""

from dataclasses import dataclass, field, replace
from functools import partial

from voiceloop.corpora.definition import CorpusDefinition, LocalCopy
from voiceloop.corpora.folder.scan import list_recordings
from voiceloop.corpora.ingest import ingest_recordings
from voiceloop.corpora.listing import NameList, parse_names, resolve_speakers
from voiceloop.data.records import CorpusManifest
from voiceloop.runtime.errors import VoiceLoopError


@dataclass(frozen=True, kw_only=True)
class FolderOptions:
    """`corpora.folder`.

    Attributes:
        speakers: Those to use. None means all.
        languages: The espeak code of each speaker who does not follow the param `language`.
    """

    speakers: NameList = ()
    languages: dict[str | int, str] = field(default_factory=dict)


def list_folder_corpus(local_copy: LocalCopy | None, options: FolderOptions) -> CorpusManifest:
    """List the recordings of `options.speakers` in `local_copy`, which is required."""
    if local_copy is None:
        raise VoiceLoopError("corpus is folder, but source has no recordings: set source")
    manifest = list_recordings(
        [local_copy.path], local_copy.extract_archive, speakers=parse_names(options.speakers)
    )
    speakers = resolve_speakers(manifest, [str(name) for name in options.languages])
    languages = dict(zip(speakers, options.languages.values(), strict=True))
    return replace(manifest, speaker_languages=languages)


FOLDER_CORPUS = CorpusDefinition(
    options_type=FolderOptions,
    list_utterances=list_folder_corpus,
    ingest=partial(ingest_recordings, denoise_noisy_clips=True),
)
