"""Work spread over the machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_PROCESSES = 8  # each takes about 100 MB


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results in order. Only for commands: a new process would run a Streamlit app's script again."""
    count = min(os.cpu_count() or 1, MAX_PROCESSES, len(items))
    if count < 2:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _end_with_parent)
    try:
        # Not `pool.map`, which cancels what is left. Python 3.11 then prints a traceback when the children end.
        waiting = deque(pool.submit(work, item) for item in items)
        while waiting:
            yield waiting.popleft().result()
    except BaseException:  # as at Ctrl-C, when nobody wants to wait for the work that has begun
        pool.shutdown(wait=False)
        for child in multiprocessing.active_children():
            child.terminate()
        raise
    pool.shutdown()


def _end_with_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and stops giving out work
    threading.Thread(target=wait, daemon=True).start()
