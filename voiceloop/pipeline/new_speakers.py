"""What the speakers of a dataset need at the start of training."""

from typing import Literal

import numpy as np

from voiceloop.cloning.description import describe_speech
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.dataset.examples import ExampleStore
from voiceloop.dataset.utterances import read_utterances, sample_training_keys
from voiceloop.pipeline.workspace import Workspace
from voiceloop.runtime.progress import track_progress
from voiceloop.speaker_encoder.encoder import SpeakerEncoder, load_speaker_encoder
from voiceloop.speaker_encoder.frontend import SAMPLE_RATE
from voiceloop.text.languages import get_language
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import VoiceConfig

_SECONDS_PER_SPEAKER = 60


def describe_speakers(
    workspace: Workspace, encoder: SpeakerEncoder, width: int
) -> dict[str, np.ndarray]:
    """Return `describe_speech` of each speaker in the train split of `workspace`, by name."""
    corpus, config = (
        StoredCorpus(workspace.corpus_directory),
        VoiceConfig.read(workspace.dataset_directory),
    )
    examples = ExampleStore(workspace.dataset_directory / "train")
    speaker_keys = sample_training_keys(
        read_utterances(workspace.dataset_directory), _SECONDS_PER_SPEAKER
    )
    return {
        speaker: describe_speech(
            frames=np.concatenate([examples[key].frames for key in keys]),
            clips=(corpus.read_samples(key, SAMPLE_RATE) for key in keys),
            sample_rate=SAMPLE_RATE,
            encoder=encoder,
            config=config,
            width=width,
        )
        for speaker, keys in track_progress(speaker_keys.items(), "Describing speakers")
    }


def describe_new_speakers(base: VoiceFile, workspace: Workspace) -> np.ndarray | None:
    """Return a description of each speaker in `workspace` that `base` lacks, in their order.

    Return None if there is no such speaker, the corpus has no audio, or `base` learned its
    embeddings.
    """
    speakers = VoiceConfig.read(workspace.dataset_directory).speakers[len(base.config.speakers) :]
    has_audio = not StoredCorpus(workspace.corpus_directory).has_precomputed_features
    if not (speakers and has_audio and base.model.described_speakers):
        return None
    embeddings = describe_speakers(workspace, load_speaker_encoder(base), base.model.embedding)
    return np.array([embeddings[speaker] for speaker in speakers])


def compare_languages(
    base: VoiceFile, voice_config: VoiceConfig
) -> Literal["known", "new accent", "new language"]:
    """Compare the languages of the speakers that `voice_config` adds with those of `base`.

    A language that was fitted to `base` is still new, because only its own speaker learned it.
    """
    known_codes = {base.config.language} | {
        base.config.get_speaker_language(speaker)
        for index, speaker in enumerate(base.config.speakers)
        if not base.inference.is_added_speaker(index)
    }
    new_speakers = voice_config.speakers[len(base.config.speakers) :]
    new_codes = set(map(voice_config.get_speaker_language, new_speakers)) - known_codes
    known_primary_codes = {get_language(code).primary_code for code in known_codes}
    if any(get_language(code).primary_code not in known_primary_codes for code in new_codes):
        return "new language"
    return "new accent" if new_codes else "known"
