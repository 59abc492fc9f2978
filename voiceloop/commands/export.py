"""`voiceloop export`: write a voice or the pipeline's data for other programs and devices."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from voiceloop.data.paths import (
    ALIGNMENTS_DIRECTORY,
    CORPUS_DIRECTORY,
    DATASET_DIRECTORY,
    PHONES_PATH,
)
from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra
from voiceloop.runtime.files import create_atomically
from voiceloop.runtime.git import exclude_from_git
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile

OutputPath = Annotated[Path, Parameter(alias="-o", help="The path to write. It must not exist.")]

export_app = App(name="export")


@export_app.command(name="speakers")
def export_speakers(
    *,
    speaker: Annotated[list[str], Parameter(consume_multiple=True)],
    output: OutputPath,
    voice: Path | None = None,
) -> None:
    """Write a small voice with the chosen speakers alone.

    Args:
        speaker: The names of the speakers to keep.
        voice: The voice that has them (default: the bundled voice).
    """
    from voiceloop.voicefile.speaker_selection import select_speakers

    with create_atomically(output) as temporary_path:
        selected = select_speakers(_read_voice(voice), speaker, keep_training_weights=False)
        selected.write(temporary_path, verify=True)


@export_app.command(name="piper")
def export_piper(
    *, output: OutputPath, voice: Path | None = None, speaker: str | None = None
) -> None:
    """Write one speaker as a Piper voice: NAME.onnx, NAME.onnx.json and NAME.tokens.txt.

    Args:
        voice: The voice that has the speaker (default: the bundled voice).
        speaker: A name (default: the voice's default speaker).
    """
    from voiceloop.export.piper.files import PIPER_SUFFIXES, build_piper_files

    if output.suffix != ".onnx":
        raise VoiceLoopError(
            f"the output is {output}: Piper's hosts need a name that ends in .onnx"
        )
    names = [output.stem + suffix for suffix in PIPER_SUFFIXES]
    with ExitStack() as stack:
        paths = [stack.enter_context(create_atomically(output.with_name(name))) for name in names]
        files = build_piper_files(_read_voice(voice), speaker, output.stem)
        for name, temporary_path in zip(names, paths, strict=True):
            temporary_path.write_bytes(files[name])


@export_app.command(name="textgrids")
def export_textgrids(*, output: OutputPath) -> None:
    """Write the alignments as TextGrids, for Praat."""
    with _create_output(output, ALIGNMENTS_DIRECTORY) as temporary_path:
        from voiceloop.align.textgrids import write_textgrids
        from voiceloop.corpora.stored_corpus import StoredCorpus

        exclude_from_git(output)  # it holds the recordings
        temporary_path.mkdir()
        corpus = StoredCorpus(CORPUS_DIRECTORY)
        write_textgrids(corpus, PHONES_PATH, ALIGNMENTS_DIRECTORY, temporary_path)


@export_app.command(name="aligner")
def export_aligner(*, output: OutputPath) -> None:
    """Train a small aligner on the alignments, and write it."""
    with _create_output(output, ALIGNMENTS_DIRECTORY) as temporary_path:
        from voiceloop.align.distillation import distill_aligner
        from voiceloop.corpora.stored_corpus import StoredCorpus

        corpus = StoredCorpus(CORPUS_DIRECTORY)
        temporary_path.write_bytes(distill_aligner(corpus, PHONES_PATH, ALIGNMENTS_DIRECTORY))


@export_app.command(name="loop")
def export_original_dataset(*, output: OutputPath) -> None:
    """Write the dataset in the original release's layout."""
    with _create_output(output, DATASET_DIRECTORY) as temporary_path:
        from voiceloop.export.original.dataset import write_original_dataset

        exclude_from_git(output)  # a vocoder can turn its frames back into the recordings
        temporary_path.mkdir()
        write_original_dataset(DATASET_DIRECTORY, temporary_path)


@export_app.command(name="voice")
def export_original_voice(checkpoint: Path, /, *, output: OutputPath) -> None:
    """Convert a model of the original release to a voice file.

    Args:
        checkpoint: The model's bestmodel.pth.
    """
    with _create_output(output) as temporary_path:
        from voiceloop.export.original.checkpoint import convert_checkpoint

        convert_checkpoint(checkpoint).write(temporary_path)


def _read_voice(path: Path | None) -> VoiceFile:
    return VoiceFile.read(BUNDLED_VOICE_DIRECTORY if path is None else path)


@contextmanager
def _create_output(output_path: Path, input_directory: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path that becomes `output_path`, if any `input_directory` exists."""
    with (
        report_missing_extra("pipeline", "exporting"),
        create_atomically(output_path) as temporary_path,
    ):
        if input_directory and not input_directory.is_dir():
            raise VoiceLoopError(
                f"there is no {input_directory} here: go to the project, and run "
                "`dvc repro dataset`"
            )
        yield temporary_path
