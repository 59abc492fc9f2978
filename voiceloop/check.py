"""`python -m voiceloop.check` is `voiceloop check`."""

import sys

from voiceloop.commands.app import run_command_line

if __name__ == "__main__":
    run_command_line(["check", *sys.argv[1:]])
