"""The three processes of a launch. `launch` is the first, `_keep` the second and `_become` the third."""

from __future__ import annotations

import os
import select
import signal
import sys
import time

from verifier_lab.confining.launcher import (
    APPLIED,
    KILLED_BY,
    NAMESPACES,
    REFEREE,
    RULES,
    SEATBELT,
    namespaces,
    rights,
    system,
)
from verifier_lab.confining.launcher.family import Family, RememberedFamily, kill
from verifier_lab.confining.launcher.limits import Limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from verifier_lab.confining.launcher.referee import Referee

    Rules = dict[str, Any]
    Shortcut = Callable[[list[str], dict[str, Any]], None]

LOOK_EVERY_S = 0.05
NOT_CONFINED, NOT_FOUND = 126, 127  # as a shell has them
ENDING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def launch(rules: Rules, command: list[str], caller: int | None = None, shortcut: Shortcut | None = None) -> int:
    """The keeper holds one end of a pipe. However this process ends, the pipe closes, and the keeper sees that.

    A nursery gives its connection to the `caller`, and a `shortcut` that may run the command with no new program.
    """
    callers = [] if caller is None else [caller]
    parent = os.getppid()
    lifeline, held = os.pipe()

    def keep() -> int:
        os.close(held)
        return _keep(rules, command, lifeline, shortcut)

    def wait_for_the_keeper() -> int:
        if rules["way"] != SEATBELT:
            system.adopt_orphans()
        if rules["way"] == NAMESPACES:
            namespaces.enter(with_network=rules["network"])
        keeper = _fork(keep)
        _leave_the_pipes()
        signals = _signals_as_a_file()
        while not (ended := os.waitpid(keeper, os.WNOHANG))[0]:
            is_told = _is_told_to_end(signals, callers, 4 * LOOK_EVERY_S) or any(map(_has_closed, callers))
            if is_told or os.getppid() != parent or not _lives(rules["owner"]):
                os.close(held)
                ended = os.waitpid(keeper, 0)
                break
        if rules["way"] == REFEREE:
            Family().end()  # in case the keeper was killed
        return _status_of(ended[1])

    return _status_after(wait_for_the_keeper)


def _keep(rules: Rules, command: list[str], lifeline: int, shortcut: Shortcut | None) -> int:
    os.setsid()  # so that it is not killed together with the launcher's group
    if rules["way"] == NAMESPACES:
        namespaces.protect_all_but(rules["write"])
    family = RememberedFamily(rules["packages"]) if rules["way"] == SEATBELT else Family()
    referee = None
    if rules["way"] == REFEREE:
        from verifier_lab.confining.launcher.referee import Referee

        system.give_up_roots_powers()  # it acts for the command
        system.adopt_orphans()
        referee = Referee(rules["write"], family)
    limits = Limits(rules["folder"], *rules["limits"])
    first = _fork(lambda: _become(rules, command, limits, referee, shortcut))
    try:
        _leave_the_pipes()
        status, met = _watch(first, family, limits, referee, lifeline)
        if met and rules["note"]:
            _leave_note(rules["note"], met)
    finally:
        kill(-first)
        family.end()
    if met:
        os.write(2, f"\n{met}\n".encode())
    return status


def _watch(
    first: int, family: Family, limits: Limits, referee: Referee | None, lifeline: int
) -> tuple[int, str | None]:
    """Until the command ends, or has to. Returns its status, and the limit that it met."""
    killed = KILLED_BY + signal.SIGKILL
    signals = _signals_as_a_file()
    questions = referee.take_over() if referee else []
    next_look = time.monotonic() + LOOK_EVERY_S
    while True:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == first:
                met = limits.exceeded_by(family, _status_of(ended[1]))
                return killed if met else _status_of(ended[1]), met
        if time.monotonic() >= next_look:
            if met := limits.exceeded_by(family):
                return killed, met
            next_look = time.monotonic() + LOOK_EVERY_S
        if _is_told_to_end(signals, [lifeline, *questions], LOOK_EVERY_S) or _has_closed(lifeline):
            return killed, None
        if referee and questions and _has_input(questions[0]):
            referee.answer(questions[0])


def _become(
    rules: Rules, command: list[str], limits: Limits, referee: Referee | None, shortcut: Shortcut | None
) -> int:
    os.setsid()
    limits.set_in_the_kernel()
    rights.keep_to_the_files_of(rules)
    if referee:
        referee.take_questions_of(rights.socket_filter(rules))
    elif rules["way"] == NAMESPACES:
        rights.socket_filter(rules).install(listening=False)
    variables = rules["variables"] | {RULES: APPLIED}
    if shortcut:
        shortcut(command, variables)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, variables)
    except OSError as error:
        reason = "its program was not found" if isinstance(error, FileNotFoundError) else error.strerror
        print(f"{command[0]}: {reason}", file=sys.stderr, flush=True)
        return NOT_FOUND


def _fork(work: Callable[[], int]) -> int:
    child = os.fork()
    if not child:
        try:
            os._exit(_status_after(work))
        finally:
            os._exit(NOT_CONFINED)
    return child


def _status_after(work: Callable[[], int]) -> int:
    try:
        return work()
    except Exception as error:
        print(f"It could not be confined: {error}", file=sys.stderr, flush=True)
        return NOT_CONFINED


def _leave_the_pipes() -> None:
    """They are the command's, and its other side must see when it closes them."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)


def _leave_note(path: str, text: str) -> None:
    try:
        with open(path, "x") as note:  # which follows no link that the command may have left there
            note.write(text)
    except OSError:
        return


def _signals_as_a_file() -> int:
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, *ENDING):
        signal.signal(number, lambda *_: None)
    return readable


def _is_told_to_end(signals: int, others: list[int], wait_s: float) -> bool:
    """Waits until a signal comes, or one of the other files has news."""
    ready, _, _ = select.select([signals, *others], [], [], wait_s)
    return signals in ready and any(number in ENDING for number in os.read(signals, 4096))


def _has_closed(pipe: int) -> bool:
    return bool(select.select([pipe], [], [], 0)[0])


def _has_input(file: int) -> bool:
    """`select` would also say yes when its other side has gone, and reading would then wait for ever."""
    poll = select.poll()
    poll.register(file, select.POLLIN)
    return any(events & select.POLLIN for _, events in poll.poll(0))


def _lives(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def _status_of(wait_status: int) -> int:
    status = os.waitstatus_to_exitcode(wait_status)
    return status if status >= 0 else KILLED_BY - status
