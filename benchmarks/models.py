"""Scoring on a model: `python benchmarks/models.py`. Exits with 1 if a target is missed.

The server is a stand-in on loopback that takes a fixed time for each reply, so the rest is this project's own work.
Times are of the job in a process that is already running, as in the app. Start-up is printed beside them.
"""

import argparse
import json
import os
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from verifier_lab.models import Cast, Endpoint
from verifier_lab.scoring import ScoreJob
from verifier_lab.tissue.request import files_in, report_file_in
from verifier_lab.tissue.verifiers import load_verifier

CASES = 16
CHUNKS = 40  # of one reply, about as many as the tokens of v2's call
MOST_OVERHEAD = 0.05
LEAST_SPEED_UP = 6


class SlowServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, reply_s: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply_s = reply_s
        self.busy_s: list[float] = []  # for each request


class Handler(BaseHTTPRequestHandler):
    server: SlowServer

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        started, brief = time.perf_counter(), messages[1]["content"]
        call = {"name": "check_report", "arguments": json.dumps(files_in(brief) | report_file_in(brief))}
        last = {"content": "CONFIRMED"} if messages[2:] else {"tool_calls": [{"index": 0, "function": call}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for choice in [*[{"delta": {"content": " "}}] * (CHUNKS - 1), {"delta": last, "finish_reason": "stop"}]:
            time.sleep(self.server.reply_s / CHUNKS)
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
        self.server.busy_s.append(time.perf_counter() - started)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def timed(server: SlowServer, home: str, cases: int, jobs: int) -> tuple[float, list[float]]:
    """The job's seconds, and those of each request that it made."""
    os.environ["VERIFIER_LAB_HOME"], server.busy_s = home, []
    cast = Cast(Endpoint(f"http://127.0.0.1:{server.server_port}/v1", "stand-in", api_key=""), "verifier")
    started = time.perf_counter()
    job = ScoreJob([load_verifier("v2")], cast, cases=cases, jobs=jobs).finish()
    seconds = time.perf_counter() - started
    if job.series()[0].total().cases != cases:
        sys.exit("Some cases got no verdict.")
    return seconds, server.busy_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reply-seconds", type=float, default=1.0)
    with SlowServer(parser.parse_args().reply_seconds) as server, tempfile.TemporaryDirectory() as home:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        first_s, first = timed(server, f"{home}/first", 1, 1)
        alone_s, alone = timed(server, f"{home}/alone", CASES, 1)
        together_s, _ = timed(server, f"{home}/together", CASES, 8)
        again_s, again = timed(server, f"{home}/together", CASES, 8)
        server.shutdown()
    overhead, speed_up = alone_s / sum(alone) - 1, alone_s / together_s
    results = {
        f"--jobs 1: {alone_s:.1f} s, {overhead:.1%} over the server's {sum(alone):.1f} s": overhead < MOST_OVERHEAD,
        f"--jobs 8: {together_s:.1f} s, {speed_up:.1f} times as fast": speed_up >= LEAST_SPEED_UP,
        f"again: {again_s:.2f} s, {len(again)} requests": not again,
    }
    print(f"once in a process, mostly imports: {first_s - sum(first):.1f} s")
    for result, met in results.items():
        print(f"{result}: {'met' if met else 'MISSED'}")
    return int(not all(results.values()))


if __name__ == "__main__":
    sys.exit(main())
