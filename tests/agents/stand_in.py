"""Plays Claude Code for the faults that the real one cannot be made to show. It prints a recorded run, badly."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

FOREVER = 600

fault, trace = sys.argv[1:3]
lines = [line for line in Path(trace).read_bytes().splitlines(keepends=True) if b'"type":"verifier_lab"' not in line]
half = next(number for number, line in enumerate(lines) if b'"name":"mcp__tissue-analyzer__classify_tissue"' in line)
out = sys.stdout.buffer

out.write(b"".join(lines[:half]))
out.flush()
if fault == "no_result":
    out.write(lines[half][:40])
    sys.exit("Segmentation fault")
if fault == "hang_before":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(FOREVER)
if fault == "stderr_flood":
    sys.stderr.write("noise " * 5_000_000)
if fault == "long_line":
    out.write(b'{"type":"assistant","message":{"content":"%s"},"parent_tool_use_id":null}\n' % (b"x" * 5_000_000))
while fault == "endless_line":
    out.write(b"x" * 1_000_000)
if fault == "child_holds_pipe":
    subprocess.Popen([sys.executable, "-c", f"import time; time.sleep({FOREVER})"], start_new_session=True)
if "CLAUDECODE" in os.environ:
    sys.exit("Claude Code cannot be launched inside another Claude Code session.")
out.write(b"".join(lines[half:]))
out.flush()
if fault == "hang_after":
    time.sleep(FOREVER)
