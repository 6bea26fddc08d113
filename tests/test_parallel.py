import subprocess
import sys

PROGRAM = """
import time
from verifier_lab.common.parallel import in_parallel
results = in_parallel(time.sleep, [0.1] * 5_000)
next(results)
results.close()
"""


def test_work_that_is_given_up_ends_at_once_and_in_silence():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
