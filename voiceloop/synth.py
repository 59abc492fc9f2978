"""`python -m voiceloop.synth` is `voiceloop synth`."""

import sys

from voiceloop.commands.app import run_command_line

if __name__ == "__main__":
    run_command_line(["synth", *sys.argv[1:]])
