"""Checks on the quality and the amount of a user's recordings, with advice on correcting them."""

from dataclasses import dataclass
from statistics import median

from voiceloop.audio.noise import estimate_snr_db, find_noisy_clips
from voiceloop.audio.recording import NormalizedRecording

# docs/corpora.md has the measurements of clean and degraded speech behind these limits.
_MAX_CLIPPED_FRACTION = 0.003
_MIN_BANDWIDTH_HZ = 6500
_MIN_TRAINING_MINUTES = 10
_RECOMMENDED_TRAINING_MINUTES = 30
_MAX_LISTED_IDS = 3


@dataclass(frozen=True)
class RecordingQuality:
    """The measurements of one recording that `describe_quality_problems` checks."""

    snr_db: float
    clipped_fraction: float
    bandwidth_hz: float

    @classmethod
    def from_recording(cls, recording: NormalizedRecording) -> RecordingQuality:
        """Measure `recording`."""
        snr_db = estimate_snr_db(recording.samples, recording.sample_rate)
        return cls(snr_db, recording.clipped_fraction, recording.bandwidth)


def describe_quality_problems(qualities: dict[str, RecordingQuality]) -> list[str]:
    """Return advice on each kind of problem in `qualities`, one speaker's clips by id."""

    def format_ids(clip_ids: list[str]) -> str:
        listed = ", ".join(clip_ids[:_MAX_LISTED_IDS]) + ", ..." * (len(clip_ids) > _MAX_LISTED_IDS)
        return (
            f"{len(clip_ids)} of {len(qualities)} recording{'s' * (len(qualities) > 1)} ({listed})"
        )

    problems, clips = [], qualities.items()
    if noisy_ids := find_noisy_clips({clip_id: clip.snr_db for clip_id, clip in clips}):
        problems.append(
            f"Background noise in {format_ids(noisy_ids)}: cleaning removes most, but the voice "
            "will be less like you. Record in a quieter room, or closer to the microphone."
        )
    if clipped_ids := [
        clip_id for clip_id, clip in clips if clip.clipped_fraction > _MAX_CLIPPED_FRACTION
    ]:
        problems.append(
            f"Clipping in {format_ids(clipped_ids)}: the sound was too loud for the recorder, "
            "which makes a voice crackle. Turn the input level down, or move back a little."
        )
    if narrow_ids := [clip_id for clip_id, clip in clips if clip.bandwidth_hz < _MIN_BANDWIDTH_HZ]:
        bandwidth_hz = median(qualities[clip_id].bandwidth_hz for clip_id in narrow_ids)
        problems.append(
            f"Missing bandwidth in {format_ids(narrow_ids)}: there is no sound above "
            f"{bandwidth_hz / 1000:.0f} kHz, which muffles a voice like a telephone. Avoid "
            "Bluetooth headsets and calls, and record at 24 kHz or more."
        )
    return problems


def recommend_training_method(minutes: float, is_upper_bound: bool = False) -> str:
    """Advise whether to fit or to train on `minutes` of speech.

    `is_upper_bound` says that `minutes` includes recordings that have yet to be prepared.
    """
    subject = f"{minutes:.1f} minutes of speech is"
    if is_upper_bound:
        subject = f"There are at most {minutes:.1f} minutes of speech, which would be"
    if minutes < _MIN_TRAINING_MINUTES:
        return (
            f"{subject} too little to train a voice from scratch. For English, use `voiceloop "
            f"fit`. For another language, record at least {_MIN_TRAINING_MINUTES}, and "
            f"{_RECOMMENDED_TRAINING_MINUTES} for a good voice."
        )
    if minutes < _RECOMMENDED_TRAINING_MINUTES:
        return (
            f"{subject} enough to train a voice, though a good one takes "
            f"{_RECOMMENDED_TRAINING_MINUTES}. For English, use `voiceloop fit`."
        )
    return (
        f"{subject} enough for a good voice: train one with `dvc exp run -S corpus=folder -S "
        "source=FOLDER`. For English, `voiceloop fit` is quicker."
    )
