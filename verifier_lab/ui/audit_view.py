"""An audit on the page: the reviews that deserve a look, worst first, and on a click the calls behind each."""

import html
import json

import streamlit as st

from verifier_lab.audit import HOW_CHOSEN, Audit, AuditedCall, Concern, audit, headline, totals, urgency
from verifier_lab.audit.auditing import tally
from verifier_lab.common.text import clipped
from verifier_lab.trace import ToolCall, Trace
from verifier_lab.ui import links
from verifier_lab.ui.text import as_html, choose_page, say, table

REVIEWS_PER_PAGE = 20
CALLS_SHOWN = 200
TEXT_CHARS = 400
PROPOSED = "(proposed)"
KIND_WORDS = {"independent": "+ New", "artifact": "◆ The work", "repeated": "= A repeat", None: "No evidence"}


def show_audit(trace: Trace, proposed: list[Audit]) -> None:
    place = st.container(gap="xsmall")
    names = [PROPOSED, *dict.fromkeys(lane.agent for lane in trace.lanes if lane.agent)]
    with st.container(horizontal=True):
        worker, verifier = _choose_agent("Worker", "worker", names), _choose_agent("Verifier", "checker", names)
    audits = sorted(audit(trace, worker, verifier) if worker or verifier else proposed, key=urgency)
    how_chosen = "" if worker and verifier else HOW_CHOSEN
    say(f"{how_chosen} An audit says what was looked at, never that the review was good.", "quiet")
    with place:
        say(headline(audits), "lead")
        if not audits:
            say("If one of these agents checked another, name them below.")
            return
        start = choose_page(len(audits), REVIEWS_PER_PAGE, "audit_page")
        st.html("".join(map(_review, audits[start : start + REVIEWS_PER_PAGE])))
        if len(audits) > 1:
            rows = ([row["checker_agent"], row["pairs"], tally(row["verdicts"])] for row in totals(audits))
            table(["Verifier", "Reviews", "Verdicts"], rows)


def _choose_agent(label: str, name_in_address: str, names: list[str]) -> str | None:
    key = links.restore_choice(name_in_address, names, PROPOSED)
    name = links.publish(name_in_address, links.control(st.selectbox, label, names, key=key, width=260), PROPOSED)
    return None if name == PROPOSED else name


def _review(each: Audit) -> str:
    worker = f"<b>{_text(each.worker.title, 90)}</b>" if each.worker else "work done outside this trace"
    label = f'<b class="kind concern">! {each.label}</b>' if each.concerns else f'<b class="kind">{each.label}</b>'
    summary = (
        f'{label}<span class="who"><b>{_text(each.checker.title, 90)}</b> checked {worker}</span>'
        f'<span class="verdict">{_text(each.verdict or "Verdict not stated")}</span>'
    )
    if each.concerns:
        summary += f'<span class="advice">{_text(each.concerns_in_words)}</span>'
        summary += f'<span class="advice"><b>Next:</b> {as_html(each.concerns[0].next_step)}</span>'
    rows = [_concern(each, concern) for concern in each.concerns]
    rows.append(f"<p>{_text(' '.join(_facts(each)), 4_000)}</p>")
    rows += map(_judged, each.calls[:CALLS_SHOWN])
    return f'<details class="audit"><summary>{summary}</summary>{"".join(rows)}</details>'


def _facts(each: Audit) -> list[str]:
    facts = [each.caveat]
    if each.worker:
        facts.append(f"It was handed {each.handed}.")
    if len(each.calls) > CALLS_SHOWN:
        facts.append(f"The first {CALLS_SHOWN} of {len(each.calls):,} calls are shown; `audit --all` prints them all.")
    return facts


def _concern(each: Audit, concern: Concern) -> str:
    """The verifier's own calls follow below, so only the worker's are shown here."""
    own = {judged.call.id for judged in each.calls}
    calls = "".join(_call("The worker", call) for call in concern.calls[:CALLS_SHOWN] if call.id not in own)
    next_step = "" if concern is each.concerns[0] else as_html(concern.next_step)
    if not calls and not next_step:
        return ""
    return f'<div class="judged"><p><b class="kind concern">! {concern.label}</b> {next_step}</p>{calls}</div>'


def _judged(each: AuditedCall) -> str:
    words = "? In doubt" if each.in_doubt else KIND_WORDS[each.kind]
    calls = _call("The verifier", each.call)
    if each.worker_call:
        calls += _call("The worker", each.worker_call)
    return f'<div class="judged"><p><b class="kind {each.kind or ""}">{words}</b> {_text(each.reason)}</p>{calls}</div>'


def _call(who: str, call: ToolCall) -> str:
    arguments = _text(json.dumps(call.arguments, ensure_ascii=False))
    result = "no result" if call.result is None else _text(call.result, 160)
    name = _text(call.short_name)
    return f'<div class="call">{who}: <b>{name}</b> <code>{arguments}</code><br><span>→ {result}</span></div>'


def _text(text: str, length: int = TEXT_CHARS) -> str:
    return html.escape(clipped(text, length))
