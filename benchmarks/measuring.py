"""Time and peak memory of a whole process, from start-up to exit. Needs `os.wait4`, so Linux or macOS."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Command = Sequence[str | os.PathLike[str]]

_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Measurement:
    wall_s: float
    cpu_s: float  # steadier than wall time on a busy machine
    peak_mb: float  # on Linux never less than the calling process used, so keep that one small


def measure(command: Command, repeats: int = 1) -> Measurement:
    """The best times and the worst memory of `repeats` runs. A command that fails raises an error."""
    return measure_in_turns({"only": command}, repeats)["only"]


def measure_in_turns(commands: Mapping[str, Command], repeats: int) -> dict[str, Measurement]:
    """As `measure`, taking turns, so that a busy moment does not fall on one command alone."""
    rounds = [{name: _run_once(command) for name, command in commands.items()} for _ in range(repeats)]
    return {
        name: Measurement(
            wall_s=min(runs[name].wall_s for runs in rounds),
            cpu_s=min(runs[name].cpu_s for runs in rounds),
            peak_mb=max(runs[name].peak_mb for runs in rounds),
        )
        for name in commands
    }


def report_targets(results: Mapping[str, Measurement], targets: Sequence[tuple[str, float, float]]) -> int:
    """Print the measurements, and each target's name, value and limit. Returns the exit status."""
    if results:
        print(f"\n{'':24}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    for name, result in results.items():
        print(f"{name:24}{result.wall_s:8.3f}{result.cpu_s:8.3f}{result.peak_mb:9.0f}")
    print()
    for name, value, limit in targets:
        print(f"{name}: {value:.2f}, target at most {limit}: {'met' if value <= limit else 'MISSED'}")
    return int(any(value > limit for _, value, limit in targets))


def _run_once(command: Command) -> Measurement:
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Measurement(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _BYTES_PER_RSS_UNIT / 1e6)
