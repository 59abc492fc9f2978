"""`voiceloop studio`."""

import os
import secrets
from pathlib import Path

from voiceloop.runtime.errors import report_missing_extra


def run_studio_command(
    folder: Path = Path("~/voiceloop-recordings"),
    /,
    *,
    port: int = 8765,
    language: str | None = None,
) -> None:
    """Record your voice in the browser, make a text-to-speech voice from it, and listen.

    Args:
        folder: The directory for one person's recordings.
        port: The port of the page. 0 is any free port.
        language: A code such as de or en-gb, for the sentences and the voice. It is remembered.
    """
    with report_missing_extra("serve,fit", "the studio"):
        from voiceloop.server.errors import configure_logging
        from voiceloop.server.sockets import (
            LOOPBACK_HOST,
            ListenAddress,
            create_http_server,
            format_authority,
        )
        from voiceloop.studio.app import create_app
        from voiceloop.studio.languages import load_language_prompts
        from voiceloop.studio.recording_directory import RecordingDirectory
        from voiceloop.text.language_codes import resolve_language
    language = language and resolve_language(language)
    with ListenAddress.from_host(LOOPBACK_HOST, port).open_listener() as listener:
        os.umask(0o077)  # the fit worker inherits it
        directory = RecordingDirectory(folder.expanduser(), load_language_prompts)
        if language:
            directory.set_language(language)
        # It is only printed. Other accounts could read it from the arguments of a browser.
        secret = secrets.token_hex(16)
        server = create_http_server(create_app(directory, secret))
        configure_logging()
        print(
            f"Open http://{format_authority(listener)}/{secret}/ in your browser.",
            "Keep that address to yourself. It is new at each start.",
            f"Recordings are saved in {directory.path}",
            "Ctrl-C stops the studio.",
            sep="\n",
            flush=True,
        )
        server.run([listener])
