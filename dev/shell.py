"""What the set-up scripts share."""

import subprocess
import sys
from pathlib import Path

DEV = Path(__file__).resolve().parent


def run(*command: object, cwd: Path | None = None) -> str:
    """Run a command quietly and give its output. If it fails, stop and show why."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, text=True, capture_output=True)
    if done.returncode:
        sys.exit(f"Set-up failed at: {' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout
