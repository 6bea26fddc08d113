"""What the page needs before it can be put together. `./run.sh` and the app run this as a program."""

import signal
import sys

import click

from verifier_lab.common.fetching import fetch
from verifier_lab.common.parallel import in_parallel
from verifier_lab.course.workbench.runtime import FETCHED, PURPOSE
from verifier_lab.course.workbench.slides import Wanted, undrawn
from verifier_lab.errors import LabError


def prepare() -> None:
    fetch(FETCHED, PURPOSE)
    if slides := undrawn():
        label = "Drawing the workbench's slides, which are kept for next time"
        with click.progressbar(length=len(slides), label=label, file=sys.stderr, show_pos=True) as bar:
            for _ in in_parallel(Wanted.draw, slides):
                bar.update(1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that npm is ended too, and its folder removed
    try:
        if sys.argv[1:] == ["fetch"]:
            fetch(FETCHED, PURPOSE)
        else:
            prepare()
    except (LabError, OSError) as error:
        sys.exit(
            f"The workbench could not be prepared: {error}\n"
            "The lesson and runs work without it. The app tries again when you open the Workbench."
        )
    except KeyboardInterrupt:
        sys.exit(130)
