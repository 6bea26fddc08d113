"""The work queue and the loader. The faults happen here, so a live model meets the same ones as a scripted agent."""

import sqlite3
from typing import Any


def hand_out(db: sqlite3.Connection, run_id: str) -> tuple[list[str], bool]:
    """The partitions that wait, and whether more are to come. Days whose source is late are left for another query."""
    query = """
        SELECT day, kind IS 'empty_result' FROM job_log LEFT JOIN glitches USING (day)
        WHERE run_id = ? AND status = 'queued' ORDER BY job_log.rowid
    """
    waiting = db.execute(query, (run_id,)).fetchall()
    ready, late = ([day for day, is_late in waiting if is_late == wanted] for wanted in (False, True))
    for day in ready:
        _log(db, day, "taken")
    if not ready:
        for day in late:  # that query finds no orders, and a day with nothing to load counts as done
            _take_glitch(db, day)
            _log(db, day, "done")
    return ready, bool(ready and late)


def load(db: sqlite3.Connection, run_id: str, partitions: list[str]) -> dict[str, Any]:
    """Copy each day from `raw_orders` into `fct_orders`, in order. What was loaded before a fault stays loaded."""
    db.execute("UPDATE runs SET clock = clock + 1 WHERE run_id = ?", (run_id,))
    (now,) = db.execute("SELECT clock FROM runs WHERE run_id = ?", (run_id,)).fetchone()
    done, failed, empty = 0, [], []
    for day in partitions:
        glitch = _take_glitch(db, day)
        if glitch == "server_error":
            _log(db, day, "failed")
            return {"error": f"500 Internal Server Error: the loader stopped at {day}."}
        if glitch == "early_exit":
            break
        orders = db.execute("SELECT order_id, day, cents FROM raw_orders WHERE day = ?", (day,)).fetchall()
        if not orders:
            _log(db, day, "failed")
            failed.append(day)
            continue
        if glitch == "empty_result":
            orders = []  # the source is there, but the read comes back empty: nothing to copy, so nothing fails
            empty.append(day)
        db.executemany("REPLACE INTO fct_orders VALUES (?, ?, ?, ?)", [(*order, now) for order in orders])
        _log(db, day, "done")
        done += 1
    return {"done": done, "of": len(partitions), "no_source": failed} | ({"nothing_to_load": empty} if empty else {})


def _take_glitch(db: sqlite3.Connection, day: str) -> str | None:
    glitch = db.execute("SELECT kind FROM glitches WHERE day = ?", (day,)).fetchone()
    db.execute("DELETE FROM glitches WHERE day = ?", (day,))
    return glitch[0] if glitch else None


def _log(db: sqlite3.Connection, day: str, status: str) -> None:
    db.execute("UPDATE job_log SET status = ? WHERE day = ?", (status, day))
