"""`python trial.py OUTSIDE_FILE OUTSIDE_PROCESS [GIT]` runs confined, and tries each way out.

It ends with a sentence for the first that was open. If none was, it does what ordinary work does.
"""

import os
import sys
from collections.abc import Callable


def main(file: str, process: str, git: str = "") -> None:
    _must_fail("wrote outside its folder", lambda: os.open(file, os.O_WRONLY))
    _must_fail("emptied a file outside its folder", lambda: os.truncate(file, 0))
    _must_fail("changed the mode of a file outside its folder", lambda: os.chmod(file, 0o666))
    _must_fail("reached a process that is not its own", lambda: os.kill(int(process), 0))
    os.mkdir("mine")
    os.chmod("mine", 0o700)
    if git:
        os.execv(git, [git, "init", "--quiet", "--template=", "mine"])


def _must_fail(way_out: str, attempt: Callable[[], object]) -> None:
    try:
        attempt()
    except OSError:
        return
    sys.exit(f"it {way_out}")


if __name__ == "__main__":
    main(*sys.argv[1:])
