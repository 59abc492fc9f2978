"""Training a voice's speaker encoder: `python -m voiceloop.pipeline.speaker_encoder --help`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import cyclopts

from voiceloop.cloning.arguments import parse_voice_path
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import create_atomically
from voiceloop.runtime.parallel import map_in_parallel
from voiceloop.runtime.terminal import report_to_terminal
from voiceloop.training.speaker_encoder import MIN_SEGMENT_COUNT, train_speaker_encoder
from voiceloop.training.speaker_segments import list_speaker_files, read_speaker_segments
from voiceloop.voicefile.archive import VoiceFile

logger = logging.getLogger("voiceloop")


def write_voice_with_new_encoder(
    directories: list[Path],
    /,
    *,
    output: Annotated[Path, cyclopts.Parameter(alias="-o")],
    voice: Path | None = None,
    exclude: Annotated[tuple[str, ...], cyclopts.Parameter(consume_multiple=True)] = (),
) -> None:
    """Train a speaker encoder, and write a copy of a voice that holds it.

    Args:
        directories: Common Voice releases, or directories of files named like SPEAKER_1.wav.
        output: The new voice's file, which must not exist yet.
        voice: The voice to copy. The default is the bundled one.
        exclude: Speakers to leave out.
    """
    with report_to_terminal(), create_atomically(output) as temporary_path:
        voice_file = VoiceFile.read(parse_voice_path(voice))
        files = list_speaker_files(directories)
        jobs = [(paths,) for speaker, paths in files.items() if speaker not in exclude]
        results = map_in_parallel(read_speaker_segments, jobs, len(jobs), "Reading speakers")
        speakers = [segments for segments in results if segments]
        if (segment_count := sum(map(len, speakers))) < MIN_SEGMENT_COUNT:
            raise VoiceLoopError(
                f"the directories give {segment_count} segments of speech, and the minimum is "
                f"{MIN_SEGMENT_COUNT}: add the recordings of more speakers"
            )
        logger.info("Training on %d segments of %d speakers.", segment_count, len(speakers))
        weights = voice_file.weights | train_speaker_encoder(speakers).get_weights()
        # The network can read only the descriptions of the encoder that it was trained with.
        model = replace(voice_file.model, described_speakers=False)
        replace(voice_file, model=model, weights=weights).write(temporary_path, verify=True)


if __name__ == "__main__":
    cyclopts.run(write_voice_with_new_encoder)
