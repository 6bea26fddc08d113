"""An audit on the page: one line for each checker, and on a click the two calls behind each judgement."""

import html
import json

import streamlit as st

from verifier_lab.audit import HOW_CHOSEN, Audit, AuditedCall, audit, totals
from verifier_lab.trace import ToolCall, Trace
from verifier_lab.ui import links
from verifier_lab.ui.text import choose_page, say, table

PAIRS_PER_PAGE = 20
CALLS_SHOWN = 200
TEXT_CHARS = 400
PROPOSED = "(proposed)"
WORDS = {
    "independent": "+ Saw something new",
    "artifact": "◆ Saw the worker's output",
    "repeated": "= Saw nothing new",
    "no_calls": "✕ Looked at nothing",
    "unknown": "? Cannot tell",
}


def show_audit(trace: Trace, proposed: list[Audit]) -> None:
    place = st.container(gap="xsmall")
    names = [PROPOSED, *dict.fromkeys(lane.agent for lane in trace.lanes if lane.agent)]
    with st.container(horizontal=True):
        worker, checker = (_choose_agent(role, names) for role in ("worker", "checker"))
    audits = audit(trace, worker, checker) if worker or checker else proposed
    say(
        f"{'' if worker and checker else HOW_CHOSEN} An audit says what was looked at, never that the check was good.",
        "quiet",
    )
    with place:
        say("Did each checker see anything that its worker had not?", "lead")
        if not audits:
            say("No checker was found. If one of these agents checked another, name them below.", "warning")
        start = choose_page(len(audits), PAIRS_PER_PAGE, "audit_page")
        st.html(
            "".join(_pair(each, is_open=len(audits) == 1) for each in audits[start : start + PAIRS_PER_PAGE])
            or "<p></p>"
        )
        if len(audits) > 1:
            rows = ([row["checker_agent"], _tally(row["findings"]), _tally(row["verdicts"])] for row in totals(audits))
            table(["Checker", "Findings", "Verdicts"], rows)


def _choose_agent(role: str, names: list[str]) -> str | None:
    key = links.restore_choice(role, names, PROPOSED)
    name = links.publish(role, links.control(st.selectbox, role.capitalize(), names, key=key, width=260), PROPOSED)
    return None if name == PROPOSED else name


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())


def _pair(each: Audit, *, is_open: bool) -> str:
    counts = _tally({kind: count for kind, count in each.counts.items() if count}) or each.caveat
    facts = [each.caveat, f"It was handed {each.handed}.", f"Its verdict: {each.verdict or 'no known word was read'}."]
    if each.unopened:
        facts.append(f"Changed by the worker and never opened: {', '.join(each.unopened)}.")
    if len(each.calls) > CALLS_SHOWN:
        facts.append(f"The first {CALLS_SHOWN} of {len(each.calls):,} calls are shown; `audit --all` prints them all.")
    rows = "".join(map(_row, each.calls[:CALLS_SHOWN]))
    return (
        f'<details class="audit"{" open" * is_open}><summary><b class="kind {each.finding}">{WORDS[each.finding]}</b>'
        f"<span><b>{_text(each.checker.title, 90)}</b> checked <b>{_text(each.worker.title, 90)}</b></span>"
        f'<span class="counts">{_text(counts)}</span></summary><p>{_text(" ".join(facts), 4_000)}</p>{rows}</details>'
    )


def _row(each: AuditedCall) -> str:
    kind = f'<b class="kind {each.kind or "unknown"}">{each.kind or "no kind"}</b>'
    calls = _call("The checker", each.call) + (_call("The worker", each.worker_call) if each.worker_call else "")
    return f'<div class="judged"><p>{kind} {_text(each.reason)}</p>{calls}</div>'


def _call(who: str, call: ToolCall) -> str:
    arguments = _text(json.dumps(call.arguments, ensure_ascii=False))
    result = "no result" if call.result is None else _text(call.result, 160)
    name = _text(call.short_name)
    return f'<div class="call">{who}: <b>{name}</b> <code>{arguments}</code><br><span>→ {result}</span></div>'


def _text(text: str, length: int = TEXT_CHARS) -> str:
    return html.escape(text if len(text) <= length else text[:length] + "…")
