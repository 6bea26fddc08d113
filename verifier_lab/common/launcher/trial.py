"""`python trial.py OUTSIDE_FILE OUTSIDE_PROCESS [GIT]` runs confined, and tries each way out.

It ends with a sentence for the first that was open. If none was, it does what ordinary work does.
"""

import os
import sys


def main(file: str, process: str, git: str = "") -> None:
    ways_out = {
        "wrote outside its folder": lambda: os.open(file, os.O_WRONLY),
        "emptied a file outside its folder": lambda: os.truncate(file, 0),
        "changed the mode of a file outside its folder": lambda: os.chmod(file, 0o666),
        "reached a process that is not its own": lambda: os.kill(int(process), 0),
    }
    for name, attempt in ways_out.items():
        try:
            attempt()
        except OSError:
            continue
        sys.exit(f"it {name}")
    os.mkdir("mine")
    os.chmod("mine", 0o700)
    if git:
        os.execv(git, [git, "init", "--quiet", "--template=", "mine"])


if __name__ == "__main__":
    main(*sys.argv[1:])
