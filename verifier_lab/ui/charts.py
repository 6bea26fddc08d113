"""The Plotly pictures. Colour never carries a meaning alone, and names from a trace are escaped."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from verifier_lab.common.text import clipped
from verifier_lab.scoring.voters import VoterRow
from verifier_lab.trace import SPAWN_TOOLS, Lane, ToolCall

TIMELINE_LANES = 25
TIMELINE_CALLS = 2_000
BAR = 0.5  # of a row's height
BLUE, ORANGE, RED, GREY = "#2f7fd1", "#e08a00", "#d6404b", "#aab3c7"


def show_chart(figure: go.Figure, **options: Any) -> Any:
    ink = "#e9ecf3" if st.context.theme.type == "dark" else "#1b2130"
    text = {"size": 16, "color": ink}
    figure.update_layout(font=text, legend_font=text, hoverlabel_font_size=15, margin={"l": 0, "r": 8, "t": 8, "b": 0})
    figure.update_xaxes(tickfont=text, title_font=text, automargin=True)
    figure.update_yaxes(tickfont=text, title_font=text, automargin=True)
    return st.plotly_chart(figure, config={"displayModeBar": False}, **options)


def plain(text: str, length: int = 40) -> str:
    """Plotly reads a few HTML tags in every label."""
    return html.escape(clipped(text, length), quote=False)


def _name_rows(figure: go.Figure, names: Sequence[str]) -> None:
    """Each name goes above its row. Beside it, a name would leave a phone no room for the bar."""
    place = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False, "borderpad": 0}
    figure.update_layout(annotations=[{"text": name, "y": row - BAR / 2, **place} for row, name in enumerate(names)])
    figure.update_yaxes(visible=False, range=[len(names) - 1 + BAR / 2, BAR / 2 - 1])


def timeline(lanes: Sequence[Lane], calls: Sequence[tuple[int, ToolCall]]) -> go.Figure:
    """Each call, with the index of its lane, as a bar: by time where every call has one, else by line."""
    # A subagent's bar lies in its own row, behind its calls. In the parent's row, parallel ones would merge.
    own_row = {lane.id: index for index, lane in enumerate(lanes)}
    calls = [(own_row.get(call.id, index), call) for index, call in calls]
    rows = {index: row for row, index in enumerate(sorted({index for index, _ in calls}))}
    lanes = [lanes[index] for index in rows]
    timed = all(call.time is not None for _, call in calls)

    def span(call: ToolCall) -> tuple[float, float]:
        start, end = (call.time, call.result_time) if timed else (call.line, call.result_line)
        return start or 0, max(start or 0, end or 0)

    origin = min(span(call)[0] for _, call in calls) if timed else 0
    thinnest = (max(span(call)[1] for _, call in calls) - min(span(call)[0] for _, call in calls)) / 400 or 0.01
    figure = go.Figure()
    looks = {"subagent at work": (GREY, ""), "tool call": (BLUE, ""), "error": (RED, "x"), "denied": (ORANGE, "/")}
    for kind, (colour, pattern) in looks.items():
        chosen = [(rows[index], call, *span(call)) for index, call in calls if _kind(call) == kind]
        if chosen:
            figure.add_bar(
                name=kind,
                orientation="h",
                y=[row for row, *_ in chosen],
                base=[start - origin for _, _, start, _ in chosen],
                x=[max(end - start, thinnest) for _, _, start, end in chosen],
                text=[_name(call) for _, call, *_ in chosen] if len(calls) <= 60 and colour != GREY else None,
                textposition="inside",
                insidetextanchor="middle",
                hovertext=[f"{_name(call)}, line {call.line}" for _, call, *_ in chosen],
                hoverinfo="text",
                width=BAR if colour == GREY else 0.8 * BAR,
                marker={
                    "color": colour,
                    "line": {"color": "#fff", "width": 0.5},
                    "pattern": {"shape": pattern, "fillmode": "overlay", "solidity": 0.1},
                },
            )
    _name_rows(figure, ["↳ " * min(lane.depth, 4) + plain(lane.title, 36) for lane in lanes])
    figure.update_xaxes(title="Seconds" if timed else "Line (this trace has no times)", showgrid=True)
    height = 120 + len(lanes) * (80 if len(lanes) < 6 else 46)
    return figure.update_layout(
        barmode="overlay", height=height, showlegend=True, legend={"orientation": "h", "y": 1.0, "yanchor": "bottom"}
    )


def _name(call: ToolCall) -> str:
    return plain(str(call.arguments.get("subagent_type") or call.short_name))


def _kind(call: ToolCall) -> str:
    if call.trouble:
        return call.trouble
    return "subagent at work" if call.name in SPAWN_TOOLS else "tool call"


def stacked_bars(bars: Mapping[str, Mapping[str, int]], title: str) -> go.Figure:
    """A bar for each name, made of its parts, with its total at the end."""
    figure = go.Figure()
    names = list(bars)
    totals = [sum(parts.values()) for parts in bars.values()]
    for part, colour, pattern in zip(bars[names[0]], (GREY, BLUE, ORANGE, RED), ("", "", "/", "x"), strict=True):
        marker = {"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay", "solidity": 0.15}}
        figure.add_bar(name=part, orientation="h", x=[bars[name][part] for name in names], width=BAR, marker=marker)
    ends = {"mode": "text", "textposition": "middle right", "showlegend": False, "hoverinfo": "skip"}
    figure.add_scatter(x=totals, y=list(range(len(names))), text=[f" {total:,}" for total in totals], **ends)
    figure.update_xaxes(title=title, tickformat=",", range=[0, 1.25 * max(totals)])
    _name_rows(figure, names)
    legend = {"orientation": "h", "y": 1.0, "yanchor": "bottom", "traceorder": "normal"}
    return figure.update_layout(barmode="stack", height=440, legend=legend)


def voter_lines(rows: Sequence[VoterRow]) -> go.Figure:
    figure = go.Figure()
    looks = {"bias": ("bias: folds and pen marks", RED, "square"), "slips": ("slips: clean slides", BLUE, "circle")}
    for source, (name, colour, symbol) in looks.items():
        voters, rates = zip(*((row.voters, row.error_rate) for row in rows if row.source == source), strict=True)
        marker = {"symbol": symbol, "size": 12}
        figure.add_scatter(name=name, x=voters, y=rates, line={"color": colour, "width": 4}, marker=marker)
    figure.update_xaxes(title="Voters", tickvals=sorted({row.voters for row in rows}))
    figure.update_yaxes(title="Votes that go wrong", tickformat=".0%", range=[-0.03, 1.05])
    return figure.update_layout(height=440, legend={"orientation": "h", "y": 1.0, "yanchor": "bottom"})
