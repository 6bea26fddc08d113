"""Fetch the editor if it is missing. `./run.sh` runs this in its set-up, and the app when it starts."""

import signal
import sys

from verifier_lab.common.fetching import fetch
from verifier_lab.editor import PACKAGES
from verifier_lab.errors import LabError

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that npm is ended too, and its folder removed
    try:
        fetch(PACKAGES, "the editor")
    except (LabError, OSError) as error:
        sys.exit(
            f"The editor could not be fetched: {error}\n"
            "Everything else works, with a plain text box. The app tries again each time it starts."
        )
    except KeyboardInterrupt:
        sys.exit(130)
