"""What the server does between clicks: getting ready for the next page, and giving memory back."""

import asyncio
import ctypes
import gc
import platform
from contextlib import suppress

from verifier_lab.common.loading import load
from verifier_lab.errors import LabError
from verifier_lab.labs.finding import course_lab
from verifier_lab.ui import visitor

INTERVAL_S = 60
M_ARENA_MAX = -8
PAUSE_S = 2  # between warm-ups, which would otherwise slow the painting of the first page


def warm_up_lesson() -> None:
    with suppress(LabError):  # the page will say what is wrong
        load("verifier_lab.ui.pages.lesson").course_lesson()


def warm_up_pages() -> None:
    for page in ("lesson", "run", "workbench"):
        load(f"verifier_lab.ui.pages.{page}")
    with suppress(LabError):
        lab = course_lab()
        sheet = lab.score_sheet
        first = [verifier for name, verifier in sheet.stock_verifiers().items() if name in sheet.first_scored]
        load("verifier_lab.scoring").ScoreJob(first, lab=lab).finish()  # the scoreboard reuses these attempts


def warm_up_tools() -> None:
    with suppress(LabError):
        course_lab().tools()
    gc.freeze()  # modules live for ever, so collections need not look at them again


async def keep_house() -> None:
    if not visitor.classroom:  # which warmed up before it opened
        for warm_up in (warm_up_lesson, warm_up_pages, warm_up_tools):
            await asyncio.to_thread(warm_up)
            await asyncio.sleep(PAUSE_S)
    while True:
        await asyncio.sleep(INTERVAL_S)
        if visitor.classroom:
            await asyncio.to_thread(visitor.classroom.measure)
        _release_memory()


def share_one_heap() -> None:
    """glibc gives each thread a heap, and every click is a thread. One heap saves a full room a third of its memory."""
    _call_glibc("mallopt", M_ARENA_MAX, 1)


def _release_memory() -> None:
    gc.collect()
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), function)(*arguments)
