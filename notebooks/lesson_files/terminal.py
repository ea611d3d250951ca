"""A command for the learner to paste into a terminal."""

import os
import shlex
import sys
from pathlib import Path


def show_command(*options: str, script: Path, folder_name: str) -> None:
    """In JupyterLab, print a command that depends on neither the terminal's folder nor its PATH."""
    words = [sys.executable, *options, str(script.resolve())]
    if "JPY_SESSION_NAME" not in os.environ:
        print("In JupyterLab, this cell prints a command with your computer's paths.")
        print(f"Elsewhere, go to the folder that {folder_name} names, and run:")
        print("python", *options, script.name)
    elif os.name == "nt":  # PowerShell
        print("&", *("'" + word.replace("'", "''") + "'" for word in words))
    else:
        print(shlex.join(words))
