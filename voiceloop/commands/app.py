"""The command line: its commands, `--version`, shell completion and usage errors."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import voiceloop
from voiceloop.runtime.plugins import import_plugins
from voiceloop.runtime.terminal import report_to_terminal

# Each command's module is imported only when it runs.
COMMANDS = {
    "synth": "Speak text.",
    "serve": "Speak for other programs, over OpenAI's speech API and Wyoming.",
    "check": "See whether recordings are usable.",
    "prepare": "Cut long or untranscribed recordings into clips with transcripts.",
    "clone": "Add a speaker from a few seconds of speech.",
    "fit": "Add a speaker to a voice.",
    "studio": "Record, make a voice and listen, in the browser.",
    "init": "Make a DVC project that trains voices.",
    "compare": "Say how experiments differ, and write a page for listening to them.",
    "score": "Measure a voice, and fail if it is past a limit.",
    "label": "Name the phones of audio that has no transcript.",
    "export": "Write a small voice, a Piper voice, TextGrids, or the original release's files.",
}
_USAGE_ERROR_STATUS = 2


def create_app() -> App:
    """Create the parser of every command."""
    app = App(
        name="voiceloop",
        help="Turn recordings into a text-to-speech voice.",
        version=lambda: voiceloop.__version__,
        default_parameter=Parameter(negative=(), allow_repeating=True),
        result_action="return_value",
    )
    for index, (name, summary) in enumerate(COMMANDS.items()):
        target = "export_app" if name == "export" else f"run_{name}_command"
        app.command(f"voiceloop.commands.{name}:{target}", name=name, help=summary, sort_key=index)
    app.register_install_completion_command()
    return app


def run_command_line(arguments: Sequence[str] | None = None) -> None:
    """Run the command in `arguments`, which default to the process's own."""
    with report_to_terminal():
        import_plugins(os.environ.get("VOICELOOP_PLUGINS", "").replace(",", " ").split())
        try:
            create_app()(arguments, print_error=False, exit_on_error=False)
        except CycloptsError as error:
            print(f"error: {' '.join(str(error).split())}", file=sys.stderr)
            sys.exit(_USAGE_ERROR_STATUS)
