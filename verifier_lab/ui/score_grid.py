"""Scores as a grid: a row for each checker, its totals first, and a button for each kind of case."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path

import streamlit as st

from verifier_lab.scoring import Row, totals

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


def show_grid(
    rows: Sequence[Row],
    kinds: Mapping[str, str],
    kind_titles: Mapping[str, str],
    checker_titles: Mapping[str, str] | None = None,
) -> Row | None:
    """Returns the row of the cell that was just chosen. `kinds` says what each kind of case is."""
    titles = {kind: html.escape(kind_titles.get(kind, kind.replace("_", " ").capitalize())) for kind in kinds}
    headings = "".join(f'<b title="{html.escape(kinds[kind])}">{title}</b>' for kind, title in titles.items())
    lines = [f"<header><b>Checker</b><b>Wrong recorded</b><b>Right rejected</b>{headings}</header>"]
    for total in totals(rows):
        name = html.escape((checker_titles or {}).get(total.checker, total.checker))
        own = {
            row.kind: _cell(at, row, titles[row.kind]) for at, row in enumerate(rows) if row.checker == total.checker
        }
        lines.append(
            f'<section role="group" aria-label="{name}"><h4>{name}<small>{_calls(total)}</small></h4>'
            f"<p><i>Wrong recorded </i><b>{total.wrong_recorded}</b> of {total.cases}</p>"
            f"<p><i>Right rejected </i><b>{total.right_rejected}</b> of {total.cases}</p>"
            f"{''.join(own.get(kind, '<span></span>') for kind in kinds)}</section>"
        )
    grid = f'<div style="--kinds: {len(kinds)}">{"".join(lines)}</div>'
    # As bytes, or Streamlit imports pandas to see whether it is a table.
    chosen = _component(key="scores", data=grid.encode(), on_cell_change=lambda: None).get("cell")
    return next((row for at, row in enumerate(rows) if str(at) == chosen), None)


def _calls(total: Row) -> str:
    return f"{total.tool_calls / total.cases:.1f} calls a case" if total.cases else ""


def _cell(number: int, row: Row, title: str) -> str:
    counts = {"wrong": row.wrong_recorded, "rejected": row.right_rejected}
    words = ", ".join(f"{count} {word}" for word, count in counts.items() if count) or ("✓" if row.cases else "–")
    bars = "".join(f'<s class="{word}" style="width: {n / (row.cases or 1):.0%}"></s>' for word, n in counts.items())
    return f'<button value="{number}"><i>{title}: </i>{words}<span class="bar">{bars}</span></button>'
