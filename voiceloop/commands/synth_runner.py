"""The work of `synth`: loading the voice, reading the input and synthesizing it."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from voiceloop.audio.covers import read_cover
from voiceloop.audio.writers import AudioMetadata, EncoderOptions, open_audio_writer
from voiceloop.commands.synth import SynthOptions
from voiceloop.commands.synth_outputs import (
    check_output_options,
    get_output_format,
    should_play,
    write_outputs,
)
from voiceloop.documents.document import Document
from voiceloop.documents.reader import read_document, read_text
from voiceloop.documents.text_stream import read_text_stream
from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra
from voiceloop.runtime.files import STDIN, STDOUT, refuse_overwrites
from voiceloop.runtime.progress import ProgressTask
from voiceloop.synthesis.language_selection import LanguageWarning
from voiceloop.synthesis.planning import NothingToSpeakError, make_silent_utterance
from voiceloop.synthesis.speaker_listing import sort_speakers
from voiceloop.synthesis.speech import Speech, make_book_tags
from voiceloop.synthesis.voice import Voice
from voiceloop.text.language_codes import get_language_name
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VOICE_FILE_NAME

logger = logging.getLogger(__name__)

_CHUNK_CHARACTERS = 1024  # small, so that progress follows what has been spoken
_MIN_CACHED_CHARACTERS = 3000  # about three minutes of speech; less is quickly synthesized again
_MIN_PLAIN_BOOK_CHARACTERS = 10_000


@dataclass(frozen=True)
class _TextInput:
    """The text to speak."""

    text: Iterable[str] | Document
    is_complete: bool = True  # whether all of it is available now
    is_cacheable: bool = False


def run_synthesis(options: SynthOptions) -> None:
    """Synthesize the input that `options` name, and write each of their outputs."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", LanguageWarning)  # a message for the user, and no error
        warnings.showwarning = lambda message, *_, **__: logger.warning("%s", message)
        voice = _load_voice(options)
        if options.list_speakers or options.list_languages:
            lines = _list_languages(voice) if options.list_languages else _list_speakers(voice)
            print(*lines, sep="\n")
            return
        sample_rate = voice.resolve_sample_rate(options.sample_rate)
        check_output_options(options)
        refuse_overwrites(_list_input_paths(options), _list_output_paths(options))
        with ExitStack() as stack:
            metadata = AudioMetadata(cover=read_cover(options.cover) if options.cover else None)
            encoder_options = EncoderOptions(bitrate=options.bitrate)
            if options.npz:
                pieces = _synthesize_npz(voice, options.npz, options, stack)
            else:
                source = _read_input(voice, options, stack)
                pieces = _synthesize_text(voice, source, options, stack)
                if isinstance(document := source.text, Document):
                    metadata.tags = make_book_tags(document.title, document.author)
                    metadata.cover = metadata.cover or document.cover
                if source.is_cacheable and isinstance(document, Document):
                    encoder_options = _get_book_encoder_options(options)
            if options.silence_if_empty:
                pieces = _replace_empty_with_silence(pieces, voice, sample_rate)
            write_outputs(pieces, sample_rate, options, metadata, encoder_options, stack)


def _list_speakers(voice: Voice) -> list[str]:
    """Add the languages only for a terminal, since programs read a name from each line."""
    names = sort_speakers(voice.speakers, voice.default_speaker)
    if not sys.stdout.isatty():
        return names
    width = max(map(len, names))
    return [f"{name:{width}}  {voice.speaker_languages[name]}" for name in names]


def _list_languages(voice: Voice) -> list[str]:
    names = sort_speakers(voice.speakers, voice.default_speaker)
    return [
        f"{code}\t{get_language_name(code)}\t"
        + ", ".join(name for name in names if voice.speaker_languages[name] == code)
        for code in voice.languages
    ]


def _get_book_encoder_options(options: SynthOptions) -> EncoderOptions:
    """Segment with or without the cache, so that both give the same file."""
    from voiceloop.data.speech_cache import SpeechCache

    # Only mastering aligns sentences with the encoder's frames.
    is_segmented = not options.no_mastering and get_output_format(options) in ("m4a", "m4b")
    cache = SpeechCache() if is_segmented and not options.no_cache else None
    return EncoderOptions(bitrate=options.bitrate, is_segmented=is_segmented, cache=cache)


def _list_input_paths(options: SynthOptions) -> list[Path]:
    voice_path = options.voice or BUNDLED_VOICE_DIRECTORY
    paths = [voice_path, voice_path / VOICE_FILE_NAME, options.file, options.npz, options.lexicon]
    paths.append(options.cover)
    if checkpoint := _find_checkpoint(voice_path):
        paths += [checkpoint, checkpoint.with_name("args.pth"), checkpoint.with_name("norm.dat")]
    return [path for path in paths if path and path.exists()] + [STDIN] * options.reads_stdin


def _list_output_paths(options: SynthOptions) -> list[Path]:
    audio_paths = options.output_path or STDOUT, _get_resynthesis_path(options)
    paths = [*audio_paths, *options.timings, options.plot, options.save_frames]
    return [path for path in paths if path]


def _get_resynthesis_path(options: SynthOptions) -> Path | None:
    """Return the path for the audio of an --npz file's own frames, if it is to be written."""
    if (path := options.output_path) and options.npz and _find_checkpoint(options.voice):
        return path.parent / f"{path.stem}.recorded{path.suffix or '.wav'}"
    return None


def _find_checkpoint(voice_path: Path | None) -> Path | None:
    """Return the original release's checkpoint at or in `voice_path`, if there is one."""
    candidates = [voice_path, voice_path / "bestmodel.pth"] if voice_path else []
    return next((path for path in candidates if path.suffix == ".pth" and path.is_file()), None)


def _load_voice(options: SynthOptions) -> Voice:
    checkpoint = _find_checkpoint(options.voice)
    if checkpoint is None:
        return Voice.load(options.voice)
    with report_missing_extra("pipeline", "reading an original checkpoint"):
        from voiceloop.export.original.checkpoint import convert_checkpoint
    data_directory = options.npz and options.npz.absolute().parent.parent
    return Voice(convert_checkpoint(checkpoint, data_directory))


def _select_speaker(voice: Voice, options: SynthOptions) -> str | None:
    if options.spkr is None:
        return options.speaker
    if not 0 <= options.spkr < len(voice.speakers):
        raise VoiceLoopError(
            f"there is no speaker number {options.spkr}: use 0 to {len(voice.speakers) - 1}"
        )
    return voice.speakers[options.spkr]


def _synthesize_npz(
    voice: Voice, npz_path: Path, options: SynthOptions, stack: ExitStack
) -> Iterable[Speech]:
    from voiceloop.corpora.loop_arrays import read_loop_arrays  # other inputs do not load it

    speaker, arrays = _select_speaker(voice, options), read_loop_arrays(npz_path)
    if arrays.frames is not None and (path := _get_resynthesis_path(options)):
        write = stack.enter_context(open_audio_writer(path, voice.sample_rate, options.format))
        write(voice.vocode_frames(arrays.frames).samples)
    speech = voice.synthesize_phones(
        arrays.phones,
        speaker,
        options.rate,
        options.pitch,
        volume=options.volume,
        sample_rate=options.sample_rate,
        prime=options.prime,
    )
    return [speech]


def _synthesize_text(
    voice: Voice, source: _TextInput, options: SynthOptions, stack: ExitStack
) -> Iterable[Speech]:
    speaker = _select_speaker(voice, options)
    pieces = voice.stream(
        source.text,
        speaker,
        options.rate,
        options.pitch,
        language=options.language,
        language_hint=options.language_hint,
        volume=options.volume,
        sample_rate=options.sample_rate,
        ssml=options.ssml,
        lexicon=options.lexicon,
        prime=options.prime,
        workers=None if source.is_complete and not should_play(options) else 1,
        dialogue_speaker=options.dialogue_speaker,
        mastering=not options.no_mastering,
        cache=source.is_cacheable and not options.no_cache,
        split_first=not (options.output_path or options.timings),  # a subtitle needs its sentence
    )
    return stack.enter_context(closing(pieces))


def _replace_empty_with_silence(
    pieces: Iterable[Speech], voice: Voice, sample_rate: int
) -> Iterator[Speech]:
    try:
        yield from pieces
    except NothingToSpeakError as error:
        logger.warning("%s", error)
        yield voice.render_utterance(make_silent_utterance(), sample_rate)


def _read_input(voice: Voice, options: SynthOptions, stack: ExitStack) -> _TextInput:
    path = options.file
    if options.text is not None:
        return _TextInput(options.text)
    if path is None or options.reads_stdin:
        if sys.stdin.isatty():
            end_keys = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
            logger.info("Type lines to speak, and %s to stop.", end_keys)
        return _TextInput(read_text_stream(sys.stdin.fileno(), "standard input"), is_complete=False)
    if path.is_fifo() or path.is_char_device():
        descriptor = stack.enter_context(path.open("rb")).fileno()
        return _TextInput(read_text_stream(descriptor, str(path)), is_complete=False)
    text = read_text(path) if options.ssml else read_document(path)
    if isinstance(text, str) and not _is_plain_book(text, options):
        starts = range(0, len(text), _CHUNK_CHARACTERS)
        chunks = [text[start : start + _CHUNK_CHARACTERS] for start in starts]
        is_long = len(text) >= _MIN_CACHED_CHARACTERS
        return _TextInput(_track_characters(chunks, len, stack), is_cacheable=is_long)
    from voiceloop.documents.plain_book import parse_plain_book
    from voiceloop.synthesis.inline_styles import check_voice_tags

    document = parse_plain_book(text) if isinstance(text, str) else text
    blocks = list(document.blocks)
    check_voice_tags(blocks, voice.speakers)
    is_long = sum(len(block.text) for block in blocks) >= _MIN_CACHED_CHARACTERS
    tracked_blocks = _track_characters(blocks, lambda block: len(block.text), stack)
    return _TextInput(
        replace(document, blocks=tracked_blocks), is_cacheable=is_long and not blocks[0].time_range
    )


def _is_plain_book(text: str, options: SynthOptions) -> bool:
    is_long = len(text) >= _MIN_PLAIN_BOOK_CHARACTERS
    return not options.ssml and (is_long or get_output_format(options) == "m4b")


def _track_characters[T](
    parts: list[T], count_characters: Callable[[T], int], stack: ExitStack
) -> Iterator[T]:
    total = sum(map(count_characters, parts))
    task = stack.enter_context(ProgressTask("Speaking", total, unit="char"))
    for part in parts:
        yield part
        task.advance(count_characters(part))
