"""Writing speech incrementally as a file for each chapter."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from voiceloop.audio.writers import AudioMetadata, EncoderOptions, SampleWriter, open_audio_writer
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import exit_on_signals, make_file_names, report_full_disk
from voiceloop.runtime.partial_files import create_partial_path

logger = logging.getLogger(__name__)

# Takes samples, and the title and the time within them of each chapter that starts there.
ChapterWriter = Callable[[np.ndarray, Sequence[tuple[str, float]]], None]


@contextmanager
def open_chapter_writer(
    directory: Path, sample_rate: int, format: str, book: AudioMetadata, options: EncoderOptions
) -> Iterator[ChapterWriter]:
    """Yield a function that writes a file in `format` for each chapter, with the tags of `book`.

    `directory` is created if necessary. Its files are replaced only when all are complete.
    """
    titles: list[str] = []
    write_samples: SampleWriter | None = None
    book_title = book.tags.get("title")

    def start_chapter(title: str) -> SampleWriter:
        file_stack.close()
        titles.append(title)
        tags = book.tags | {"title": title, "track": str(len(titles))}
        metadata = AudioMetadata(
            tags | ({"album": book_title} if book_title else {}), [], book.cover
        )
        path = staging_directory / str(len(titles))
        return file_stack.enter_context(
            open_audio_writer(path, sample_rate, format, metadata, options)
        )

    def write_piece(samples: np.ndarray, chapters: Sequence[tuple[str, float]]) -> None:
        nonlocal write_samples
        start = 0
        for title, seconds in chapters:
            if write_samples:  # audio before the first chapter belongs to it
                write_samples(samples[start : (end := round(seconds * sample_rate))])
                start = end
            write_samples = start_chapter(title)
        write_samples = write_samples or start_chapter(book_title or directory.name)
        write_samples(samples[start:])

    with (
        exit_on_signals(),
        report_full_disk(directory),
        _create_directory(directory),
        create_partial_path(directory) as staging_directory,
    ):
        with ExitStack() as file_stack:
            yield write_piece
        paths = [directory / f"{stem}.{format}" for stem in _make_stems(titles)]
        for number, path in enumerate(paths, 1):
            (staging_directory / str(number)).replace(path)
    if others := sorted(set(directory.glob(f"[0-9][0-9]*.{format}")) - set(paths)):
        names = ", ".join(path.name for path in others)
        logger.warning("%s also has files that are not chapters of this text: %s", directory, names)


def _make_stems(titles: list[str]) -> list[str]:
    """Return safe names that sort in the order of `titles`."""
    width = max(len(str(len(titles))), 2)
    names = make_file_names(f"{number:0{width}} {title}" for number, title in enumerate(titles, 1))
    return ["-".join(filter(None, name.split("-"))) for name in names]


@contextmanager
def _create_directory(directory: Path) -> Iterator[None]:
    """Create `directory` if it is absent, and then remove it again if the block leaves it empty."""
    is_new = not directory.exists()
    try:
        directory.mkdir(exist_ok=True)
    except OSError as error:
        raise VoiceLoopError(
            f"cannot create the directory {directory} ({error.strerror}): choose another path"
        ) from None
    try:
        yield
    finally:
        if is_new and not any(directory.iterdir()):
            directory.rmdir()
