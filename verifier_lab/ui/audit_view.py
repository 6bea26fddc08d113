"""An audit on the page: the reviews that deserve a look, worst first, and on a click the calls behind each."""

import html
import json
from collections import Counter

import streamlit as st

from verifier_lab.audit import HOW_CHOSEN, Audit, AuditedCall, audit, headline, other_subagents, totals, urgency
from verifier_lab.audit.auditing import UNKNOWN_WORK, tally
from verifier_lab.audit.pairs import choice_of
from verifier_lab.common.text import clipped
from verifier_lab.trace import Lane, ToolCall, Trace
from verifier_lab.ui import links
from verifier_lab.ui.text import as_html, choose_page, say, table

REVIEWS_PER_PAGE = 20
OTHERS_SHOWN = 5
CALLS_SHOWN = 200
TEXT_CHARS = 400
PROPOSED = "(proposed)"
KIND_WORDS = {"independent": "+ New", "artifact": "◆ The work", "repeated": "= A repeat", None: "No evidence"}


def show_audit(trace: Trace, proposed: list[Audit]) -> None:
    place = st.container(gap="xsmall")
    labels = _labels(trace.lanes)
    with st.container(horizontal=True):
        worker, verifier = _choose_agent("Worker", "worker", labels), _choose_agent("Verifier", "checker", labels)
    audits = sorted(audit(trace, worker, verifier) if worker or verifier else proposed, key=urgency)
    how_chosen = "" if worker and verifier else HOW_CHOSEN
    say(f"{how_chosen} An audit says what was looked at, never that the review was good.", "quiet")
    with place:
        say(headline(audits), "lead")
        if audits:
            start = choose_page(len(audits), REVIEWS_PER_PAGE, "audit_page")
            st.html("".join(map(_review, audits[start : start + REVIEWS_PER_PAGE])))
        if len(audits) > 1:
            rows = ([row["checker_agent"], row["pairs"], tally(row["verdicts"])] for row in totals(audits))
            table(["Verifier", "Reviews", "Verdicts"], rows)
        _show_others(other_subagents(trace, audits))


def _show_others(others: list[Lane]) -> None:
    if not others:
        return
    say("The run has these other subagents. If one of them checked some work, choose it below as the verifier.")
    shown = others[:OTHERS_SHOWN]
    table(["Subagent", "Task"], ([lane.agent or "subagent", clipped(lane.description, 90)] for lane in shown))
    if len(others) > len(shown):
        say(f"The menu has {len(others) - len(shown):,} more.", "quiet")


def _labels(lanes: list[Lane]) -> dict[str, str]:
    """The menu: every name, and where several agents share one, each of those with its number and its task."""
    choices = choice_of(lanes)
    labels = {PROPOSED: PROPOSED}
    numbers: Counter[str | None] = Counter()
    for lane in lanes:
        if choices[lane.id] == lane.agent:
            labels[choices[lane.id]] = choices[lane.id]
            continue
        if lane.agent:
            labels[lane.agent] = f"every {lane.agent}"
        numbers[lane.agent] += 1
        task = f": {clipped(lane.description, 60)}" if lane.description else ""
        labels[choices[lane.id]] = f"{lane.agent or 'subagent'} {numbers[lane.agent]}{task}"
    return labels


def _choose_agent(label: str, name_in_address: str, labels: dict[str, str]) -> str | None:
    name = links.choice(st.selectbox, name_in_address, label, labels, PROPOSED, format_func=labels.get, width=400)
    return None if name == PROPOSED else name


def _review(each: Audit) -> str:
    worker = f"<b>{_text(each.worker.title, 90)}</b>" if each.worker else UNKNOWN_WORK
    label = f'<b class="kind concern">! {each.label}</b>' if each.concerns else f'<b class="kind">{each.label}</b>'
    summary = (
        f'{label}<span class="who"><b>{_text(each.checker.title, 90)}</b> checked {worker}</span>'
        f'<span class="advice verdict">{html.escape(each.quote)}</span>'
    )
    for concern in each.concerns:
        summary += f'<span class="advice">{_text(concern.sentence)} <b>Next:</b> {as_html(concern.next_step)}</span>'
    rows = [f"<p>{_text(' '.join(_facts(each)), 4_000)}</p>", *map(_judged, each.calls[:CALLS_SHOWN])]
    return f'<details class="audit"><summary>{summary}</summary>{"".join(rows)}</details>'


def _facts(each: Audit) -> list[str]:
    facts = [each.caveat]
    if each.worker:
        facts.append(f"It was handed {each.handed}.")
    if len(each.calls) > CALLS_SHOWN:
        facts.append(f"The first {CALLS_SHOWN} of {len(each.calls):,} calls are shown; `audit --all` prints them all.")
    return facts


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
