"""A room of phones on loopback: `python benchmarks/polls.py`. Exits with 1 if a target is missed.

Each phone fetches the voting page, follows the class to the open question and votes. Every third changes its mind, and
every fifth sends its vote twice. The baseline is one phone alone on the same server.
"""

import argparse
import asyncio
import json
import random
import re
import statistics
import sys
import time
from collections import Counter
from typing import Any, NamedTuple

import psutil
from browser import Server, running_app
from classroom import p95
from websockets.asyncio.client import ClientConnection, connect

from verifier_lab.views.lesson import course_lesson

ARRIVAL_S = 8
CHAPTER = course_lesson().chapters[1]
ASKED = {"title": CHAPTER.title, "question": CHAPTER.question, "choices": [each.label for each in CHAPTER.choices]}


class Ballot(NamedTuple):
    choice: int
    first_sent: float
    waits: list[float]  # for each acknowledgement
    socket: ClientConnection


async def request(server: Server, path: str, cookie: str = "", body: object = None) -> str:
    """Returns the cookie that the answer sets."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    content = json.dumps(body) if body else ""
    head = f"Host: 127.0.0.1:{server.port}\r\nCookie: {cookie}\r\nConnection: close\r\nContent-Length: {len(content)}"
    writer.write(f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\n{head}\r\n\r\n{content}".encode())
    answer = (await reader.read()).decode()
    writer.close()
    if int(answer.split()[1]) >= 400:
        raise RuntimeError(answer)
    return answer.partition("set-cookie: ")[2].partition(";")[0]


async def follow(server: Server, path: str, cookie: str) -> ClientConnection:
    return await connect(f"ws://127.0.0.1:{server.port}{path}", additional_headers={"Cookie": cookie}, proxy=None)


async def latest_round(socket: ClientConnection) -> dict[str, Any]:
    return dict(json.loads(await socket.recv())["rounds"][-1])


async def vote(server: Server, number: int, arrival_s: float) -> Ballot:
    dice, waits = random.Random(number), []
    await asyncio.sleep(dice.uniform(0, arrival_s))
    cookie = await request(server, "/vote")
    asked = await latest_round(socket := await follow(server, "/class/phone", cookie))
    choices = [dice.randrange(len(asked["choices"])) for _ in range(1 + (number % 3 == 0))]
    first_sent = time.perf_counter()
    for choice in choices + choices[-1:] * (number % 5 == 0):
        sent = time.perf_counter()
        await request(server, "/class/vote", cookie, {"round": asked["id"], "choice": choice})
        waits.append(time.perf_counter() - sent)
    return Ballot(choices[-1], first_sent, waits, socket)


async def hold_vote(server: Server, leader: str, phones: int, arrival_s: float) -> dict[str, float]:
    async def order(action: str) -> None:
        await request(server, "/class/lead", leader, {"action": action, "asked": ASKED})

    async def watch_the_count() -> list[float]:
        """When the projector first showed each number of answers."""
        shown: list[float] = []
        while len(shown) < phones:
            shown += [time.perf_counter()] * ((await latest_round(projector))["answered"] - len(shown))
        return shown

    async def tally_on(socket: ClientConnection) -> list[int]:
        while not (tally := (await latest_round(socket))["tally"]):
            pass
        return list(tally)

    started = time.perf_counter()
    await order("open")
    projector = await follow(server, "/class/projector", leader)
    counting = asyncio.create_task(watch_the_count())
    ballots = await asyncio.gather(*(vote(server, number, arrival_s) for number in range(phones)))
    closing_at, shown = time.perf_counter(), await asyncio.wait_for(counting, 30)
    await order("close")
    sockets = [projector, *(each.socket for each in ballots)]
    tallies = await asyncio.gather(*map(tally_on, sockets))
    cast, told_at = Counter(each.choice for each in ballots), time.perf_counter()
    await asyncio.gather(*(socket.close() for socket in sockets))
    waits, sent = [wait for each in ballots for wait in each.waits], sorted(each.first_sent for each in ballots)
    return {
        "all have voted, s": closing_at - started,
        "acknowledged, median s": statistics.median(waits),
        "acknowledged, 95% s": p95(waits),
        "projector's count behind, worst s": max(seen - at for at, seen in zip(sent, shown, strict=True)),
        "tally on every screen, s": told_at - closing_at,
        "votes lost or doubled": max(sum(abs(n - cast[at]) for at, n in enumerate(tally)) for tally in tallies),
        "server, MB": psutil.Process(server.pid).memory_info().rss / 1e6,
    }


async def compare(server: Server, phones: int) -> bool:
    leader = await request(server, re.findall(r"/lead/\w+", server.log.read_text(errors="replace"))[0])
    await hold_vote(server, leader, 1, 0)  # to warm the server up
    alone, room = await hold_vote(server, leader, 1, 0), await hold_vote(server, leader, phones, ARRIVAL_S)
    targets = dict(zip(room, (10, 1, 1, 1, 1, 0, 400), strict=True))
    print(f"{'':36}{'alone':>9}{phones:>9}{'x alone':>9}{'at most':>9}")
    for name, value in room.items():
        print(f"{name:36}{alone[name]:9.3f}{value:9.3f}{value / (alone[name] or 1):9.1f}{targets[name]:9}")
    return all(value <= targets[name] for name, value in room.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phones", type=int, default=300, metavar="N", help="up to 1998")
    phones = parser.parse_args().phones
    with running_app("--classroom", "--address", "127.0.0.1") as server:
        return 0 if asyncio.run(compare(server, phones)) else 1


if __name__ == "__main__":
    sys.exit(main())
