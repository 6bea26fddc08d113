"""The Plotly pictures. Colour never carries a meaning alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from verifier_lab.tissue.scoreboard.voters import VoterRow

BAR = 0.5  # of a row's height
BLUE, ORANGE, RED, GREY = "#2f7fd1", "#e08a00", "#d6404b", "#aab3c7"


def show_chart(figure: go.Figure, **options: Any) -> Any:
    ink = "#e9ecf3" if st.context.theme.type == "dark" else "#1b2130"
    text = {"size": 16, "color": ink}
    figure.update_layout(font=text, legend_font=text, hoverlabel_font_size=15, margin={"l": 0, "r": 8, "t": 8, "b": 0})
    figure.update_xaxes(tickfont=text, title_font=text, automargin=True)
    figure.update_yaxes(tickfont=text, title_font=text, automargin=True)
    return st.plotly_chart(figure, config={"displayModeBar": False}, **options)


def _name_rows(figure: go.Figure, names: Sequence[str]) -> None:
    """Each name goes above its row. Beside it, a name would leave a phone no room for the bar."""
    place = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False, "borderpad": 0}
    figure.update_layout(annotations=[{"text": name, "y": row - BAR / 2, **place} for row, name in enumerate(names)])
    figure.update_yaxes(visible=False, range=[len(names) - 1 + BAR / 2, BAR / 2 - 1])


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
