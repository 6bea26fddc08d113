"""A room of simulated students on loopback: `python benchmarks/classroom.py`. Exits with 1 if a target is missed.

Each downloads what a real browser does, opens the lesson and the Run page, replays, switches the verifier, runs the
scripted agents twice and opens the scoreboard. The baseline is one student alone on the same server.
"""

import argparse
import asyncio
import random
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor

import psutil
from browser import Server, chromium, running_app
from student import Student

ARRIVAL_S = 10
THINKING_S = (2, 5)
SETTLE_S = 75  # past Streamlit's wait for a reconnection, and the housekeeping after that
SLIDES = ("fold_artifact", "normal", "mild_injury", "severe_injury", "faint_fold", "tear", "pen_mark")
VERIFIERS = {"v2": "v2: checks the files", "v1": "v1: re-runs the work"}
SCOREBOARD = "tab=score"

Times = defaultdict[str, list[float]]


def files_a_browser_fetches() -> dict[str, list[str]]:
    """For each page, the files that a first visit adds. A server of its own is asked, so the real one starts cold."""
    seen: list[str] = []
    files = {}
    with running_app() as server, chromium() as browser:
        page = browser.new_page()
        page.on("request", lambda request: seen.append(request.url.removeprefix(server.url)))
        for name, ready in (("", ".lane"), ("run", ".slide"), (f"workbench?{SCOREBOARD}", ".scores button")):
            known = set(seen)
            page.goto(f"{server.url}/{name}")
            page.wait_for_selector(ready)
            files[name.partition("?")[0]] = [
                path for path in dict.fromkeys(seen) if path.startswith("/static") and path not in known
            ]
    return files


async def attend(number: int, server: Server, files: dict[str, list[str]], times: Times, *, alone: bool) -> None:
    dice, student = random.Random(number), Student(server.port)
    slide, threshold = SLIDES[number % len(SLIDES)], round(0.3 + number % 300 / 1000, 3)  # no two alike

    async def timed(action: str, *steps: Awaitable[None]) -> None:
        if not alone:
            await asyncio.sleep(dice.uniform(*THINKING_S) if student.cookie else dice.uniform(0, ARRIVAL_S))
        started = time.perf_counter()
        for step in steps:
            await step
        times[action].append(time.perf_counter() - started)

    await timed("open the app", student.download(["/", *files[""]]), student.connect(), student.open(""))
    assert student.view["view"] == "lesson"
    query = f"slide={slide}&threshold={threshold}"
    await timed("open Run", student.open("run", query), student.download(files["run"]))
    await timed("replay", student.pick("Replay", "Recorded: v1 on the fold"))
    assert student.view["source"].startswith("Replay")
    for verifier, option in VERIFIERS.items():
        await timed("switch the verifier", student.choose("Verifier", option))
        await timed("run scripted", student.click("Run both agents"))
        calls = student.view["lanes"][1]["items"][0]["arguments"]
        assert student.view["title"].startswith(f"{verifier} · case_{slide}_"), "someone else's run"
        assert float(calls["damage_threshold_fraction"]) == threshold, "someone else's settings"
        assert student.view["verdict"]["headline"] in ("CONFIRMED", "REJECTED")
    await timed("open the scoreboard", student.open("workbench", SCOREBOARD), student.download(files["workbench"]))
    assert student.charts == 1
    await student.socket.close()


async def hold_class(students: int, server: Server, files: dict[str, list[str]]) -> bool:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(students))
    process = psutil.Process(server.pid)

    def megabytes() -> float:
        return process.memory_info().rss / 1e6

    room: Times = defaultdict(list)
    alone: Times = defaultdict(list)
    before = peak = megabytes()
    visits = [attend(number, server, files, room, alone=False) for number in range(students)]
    everyone = asyncio.gather(*visits, return_exceptions=True)
    while not everyone.done():
        peak = max(peak, megabytes())
        await asyncio.sleep(0.2)
    errors = [error for error in everyone.result() if error]
    await asyncio.sleep(SETTLE_S)
    after = megabytes()
    await attend(students, server, files, alone, alone=True)

    print(f"{'seconds':22}{'alone':>8}{'median':>8}{'95%':>8}{'worst':>8}{'median x alone':>16}")
    for times in (room, alone):
        times["all"] = [seconds for each in times.values() for seconds in each]
    for action, each in room.items():
        baseline, median = statistics.median(alone[action]), statistics.median(each)
        print(f"{action:22}{baseline:8.2f}{median:8.2f}{p95(each):8.2f}{max(each):8.2f}{median / baseline:16.1f}")
    print(f"{students} students, {len(room['all'])} actions, {len(errors)} errors {errors[:3] or ''}")
    print(f"memory: {before:.0f} MB before, {peak:.0f} MB at the peak, {after:.0f} MB after they left")
    return not errors and p95(room["all"]) <= 2 and peak < 1500 and after < peak


def p95(values: list[float]) -> float:
    return sorted(values)[int(0.95 * len(values))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=120, metavar="N", help="up to 299")
    students, files = parser.parse_args().students, files_a_browser_fetches()
    with running_app("--classroom", "--address", "127.0.0.1") as server:
        return 0 if asyncio.run(hold_class(students, server, files)) else 1


if __name__ == "__main__":
    sys.exit(main())
