"""Scores as a grid: a row for each verifier, its totals first, and a button for each kind of case."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path

import streamlit as st

from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.scoring import Row, totals, wording

MISSED, REJECTED = "Wrong work missed", "Right work rejected"
SCRIPT = """
export default function ({ data, parentElement, setTriggerValue }) {
  const grid = parentElement.querySelector(".scores") ?? parentElement.appendChild(document.createElement("div"));
  grid.className = "scores";
  const drawn = new TextDecoder().decode(data);
  if (grid.drawn !== drawn) grid.innerHTML = grid.drawn = drawn;
  for (const cell of grid.querySelectorAll("button")) cell.onclick = () => setTriggerValue("cell", cell.value);
}
"""
STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_component = st.components.v2.component("scores", css=STYLE, js=SCRIPT)


def show_grid(rows: Sequence[Row], kinds: Mapping[str, str], sheet: ScoreSheet) -> Row | None:
    """Returns the row of the cell that was just chosen. `kinds` says what each kind of case is."""
    titles = {kind: html.escape(sheet.kind_titles.get(kind, kind.replace("_", " ").capitalize())) for kind in kinds}
    headings = "".join(f'<b title="{html.escape(kinds[kind])}">{title}</b>' for kind, title in titles.items())
    lines = [f"<header><b>Verifier</b><b>{MISSED}</b><b>{REJECTED}</b>{headings}</header>"]
    for total in totals(rows):
        name = html.escape(sheet.verifier_titles.get(total.checker, total.checker))
        cells = dict.fromkeys(kinds, "<span></span>")
        for number, row in enumerate(rows):
            if row.checker == total.checker:
                cells[row.kind] = _cell(number, row, titles[row.kind])
        lines.append(
            f'<section role="group" aria-label="{name}"><h4>{name}<small>{_note(total)}</small></h4>'
            f"{_share(MISSED, wording.missed(total))}{_share(REJECTED, wording.rejected(total))}"
            f"{''.join(cells.values())}</section>"
        )
    grid = f'<div style="--kinds: {len(kinds)}">{"".join(lines)}</div>'
    # As bytes, or Streamlit imports pandas to see whether it is a table.
    chosen = _component(key="scores", data=grid.encode(), on_cell_change=lambda: None).get("cell")
    return next((row for number, row in enumerate(rows) if str(number) == chosen), None)


def _note(total: Row) -> str:
    if total.no_verdict:
        return f"no verdict in {total.no_verdict} of {total.attempts}"
    return f"{total.tool_calls / total.cases:.1f} calls a case"


def _share(heading: str, text: str) -> str:
    """A count is set in large type. Words in its place are not."""
    count, _, rest = text.partition(" ")
    if count.isdigit():
        text = f"<b>{count}</b> {rest}"
    return f"<p><i>{heading} </i>{text}</p>"


def _cell(number: int, row: Row, title: str) -> str:
    """Only a kind in which every attempt ended well gets a tick."""
    counts = (
        (row.wrong_recorded, row.wrong_cases, "missed", "wrong"),
        (row.right_rejected, row.right_cases, "rejected", "rejected"),
        (row.no_verdict, row.attempts, "no verdict", "unknown"),
    )
    parts = []
    for count, among, word, look in counts:
        if count:
            bar = f'<span class="bar"><s class="{look}" style="width: {count / among:.0%}"></s></span>'
            parts.append(f"{count} of {among} <small>{word}</small>{bar}")
    return f'<button value="{number}"><i>{title}: </i>{"".join(parts) or "✓"}</button>'
