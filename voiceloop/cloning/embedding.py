"""The speaker embedding with which a voice's network sounds most like a person."""

from collections.abc import Sequence

import numpy as np

from voiceloop.cloning.description import describe_speech
from voiceloop.cloning.probe import phonemize_probe_sentences
from voiceloop.cloning.regression import fit_ridge_regression
from voiceloop.runtime.progress import track_progress
from voiceloop.speaker_encoder.encoder import load_speaker_encoder
from voiceloop.speaker_encoder.frontend import compute_band_powers
from voiceloop.synthesis.intonation import compute_pitch_centre
from voiceloop.synthesis.synthesizer import UtteranceSynthesizer
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.graph_validation import SPEAKER_EMBEDDINGS_NAME

_SENTENCE_COUNT = 3  # spoken by each of the network's speakers
_RIDGE_PENALTY = 0.3
_LOG_F0_WEIGHT = 1.5  # beside a unit vector


def predict_speaker_embedding(
    voice_file: VoiceFile, samples: np.ndarray, frames: np.ndarray
) -> np.ndarray:
    """Return the embedding for one person's mono `samples`, which have the WORLD `frames`.

    Both are at the rates of `voice_file`. If its embeddings were learned, the result is from a
    regression of those on their speakers' synthetic speech.
    """
    if voice_file.model.described_speakers:
        return describe_speech(
            frames=frames,
            clips=[samples],
            sample_rate=voice_file.config.features.sample_rate,
            encoder=load_speaker_encoder(voice_file),
            config=voice_file.config,
            width=voice_file.model.embedding,
        )
    matrix, offset = _fit_embedding_regression(voice_file)
    return _compute_regression_inputs(voice_file, [samples], frames) @ matrix + offset


def _fit_embedding_regression(voice_file: VoiceFile) -> tuple[np.ndarray, np.ndarray]:
    """Fit a ridge regression to the speakers without an adaptation, or else to all of them."""
    synthesizer, speakers = UtteranceSynthesizer(voice_file), voice_file.config.speakers
    adaptations = voice_file.inference.get_speaker_values("adaptations")
    indices = [index for index, number in enumerate(adaptations) if not number]
    indices, rows = indices or list(range(len(speakers))), []
    for index in track_progress(indices, "Encoding the voice's speakers"):
        speaker_weights = synthesizer.get_one_hot_speaker_weights(speakers[index])
        outputs = [
            synthesizer.run_acoustic_model(words, speaker_weights)
            for words in phonemize_probe_sentences()[:_SENTENCE_COUNT]
        ]
        clips = [synthesizer.render_audio(output)[0] for output in outputs]
        frames = np.concatenate([output.frames for output in outputs])
        rows.append(_compute_regression_inputs(voice_file, clips, frames))
    embeddings = voice_file.weights[SPEAKER_EMBEDDINGS_NAME][indices]
    return fit_ridge_regression(np.array(rows), embeddings, _RIDGE_PENALTY)


def _compute_regression_inputs(
    voice_file: VoiceFile, clips: Sequence[np.ndarray], frames: np.ndarray
) -> np.ndarray:
    """Return the speaker vector of `clips`, followed by the weighted log F0 of their `frames`."""
    sample_rate = voice_file.config.features.sample_rate
    vector = load_speaker_encoder(voice_file).encode_band_powers(
        compute_band_powers(clip, sample_rate) for clip in clips
    )
    return np.append(vector, _LOG_F0_WEIGHT * compute_pitch_centre(frames)).astype(np.float32)
