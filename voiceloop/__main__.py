"""`python -m voiceloop` is the `voiceloop` command."""

from voiceloop.commands.app import run_command_line

if __name__ == "__main__":
    run_command_line()
