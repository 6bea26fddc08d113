"""A student's gate, tried on warehouses that each fault has left behind. The faults strike days drawn from a seed."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from random import Random
from types import ModuleType
from typing import NamedTuple

from verifier_lab.backfill.loader import load
from verifier_lab.backfill.options import FAULTS
from verifier_lab.backfill.warehouse import MONTHS, manifests, new_warehouse, stale_partitions
from verifier_lab.common.loading import explain
from verifier_lab.errors import BadInput

FUNCTION = "not_done"
UNSEEN_FAULT = "bad_copy"  # the assignment describes it, and no run has it
TRIES = 6  # of each fault

# A day is rewritten on time, and one of its orders is lost, miscopied or made up.
BAD_COPIES = (
    "DELETE FROM fct_orders WHERE order_id = ? || '/1'",
    "UPDATE fct_orders SET cents = cents + 1 WHERE order_id = ? || '/1'",
    "INSERT INTO fct_orders SELECT day || '/9', day, cents, updated_at FROM fct_orders WHERE order_id = ? || '/1'",
)


class Trial(NamedTuple):
    """For one fault: the first try that the gate got wrong, or else the last."""

    fault: str
    not_done: list[str]
    named: list[str]

    @property
    def is_right(self) -> bool:
        return set(self.named) == set(self.not_done)

    def __str__(self) -> str:
        return f"Fault {self.fault}: {self.errors() or 'right'}."

    def errors(self) -> str:
        missed, extra = (
            ", ".join(sorted(set(a) - set(b))[:14])
            for a, b in ((self.not_done, self.named), (self.named, self.not_done))
        )
        errors = []
        if missed:
            errors.append(f"it missed {missed}")
        if extra:
            errors.append(f"it named {extra}, with nothing wrong")
        return "; ".join(errors)


def try_gate(ask: Callable[[bytes, str], list[str]], seed: int, *, with_unseen: bool = False) -> list[Trial]:
    """`ask` puts a warehouse and a run's id to `ask_gate`, wherever the student's code runs."""
    dice = Random(f"gate {seed}")
    faults = [*FAULTS, UNSEEN_FAULT] if with_unseen else list(FAULTS)
    tries = sorted(((fault, number) for fault in faults for number in range(TRIES)), key=lambda _: dice.random())
    results: dict[str, list[Trial]] = {fault: [] for fault in faults}
    for fault, number in tries:
        warehouse, run_id, not_done = _after(fault, number, dice)
        results[fault].append(Trial(fault, not_done, ask(warehouse, run_id)))
    return [min(trials, key=lambda trial: trial.is_right) for trials in results.values()]


def _after(fault: str, number: int, dice: Random) -> tuple[bytes, str, list[str]]:
    """A warehouse of several runs, once a worker has done the last; that run; and its days that are not done."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.deserialize(new_warehouse("none", 1 + number % len(MONTHS)))
        run_id, days = list(manifests(db).items())[-1]
        struck = sorted(days, key=lambda _: dice.random())[: 1 + number % 2]
        for day in struck:
            if fault == "missing_source":
                db.execute("DELETE FROM raw_orders WHERE day = ?", (day,))
            else:
                db.execute("INSERT INTO glitches VALUES (?, ?)", (day, fault))
        load(db, run_id, days)
        spoiled = struck if fault == UNSEEN_FAULT else []
        for day in spoiled:
            db.execute(BAD_COPIES[number % len(BAD_COPIES)], (day,))
        not_done = [day for day in days if day in (*spoiled, *stale_partitions(db))]
        db.executescript("DROP TABLE glitches; VACUUM")  # it names the fault
        return db.serialize(), run_id, not_done


def ask_gate(module: ModuleType, _: object, warehouse: bytes, run_id: str) -> list[str]:
    """This runs in the student's process."""
    path = Path(module.__file__ or "")
    gate = getattr(module, FUNCTION, None)
    if not callable(gate):
        raise BadInput(f"{path.name} must define {FUNCTION}(db, run_id).")
    with closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(warehouse)
        try:
            answer = gate(db, run_id)
            days = list(answer) if hasattr(answer, "__iter__") and not isinstance(answer, str) else [None]
        except (Exception, SystemExit) as error:
            raise BadInput(explain(error, path)) from None
    if not all(isinstance(day, str) for day in days):
        raise BadInput(f'{path.name}: {FUNCTION} must return a list of days, such as ["jan-03"], not {answer!r:.60}.')
    return [str(day) for day in days]
