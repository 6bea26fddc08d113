"""The one Plotly picture. Colour never carries a meaning alone, and red and green are kept for outcomes."""

from collections.abc import Mapping

import plotly.graph_objects as go
import streamlit as st

BAR = 0.5  # of a row's height
FILLS = (("#aab3c7", ""), ("#2f7fd1", ""), ("#e08a00", "/"), ("#9a5bd6", "x"))  # a colour and a pattern


def show_stacked_bars(bars: Mapping[str, Mapping[str, int]], title: str) -> None:
    """A bar for each name, made of its parts, with its total at the end."""
    figure = go.Figure()
    names = list(bars)
    totals = [sum(parts.values()) for parts in bars.values()]
    for part, (colour, pattern) in zip(bars[names[0]], FILLS, strict=True):
        marker = {"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay", "solidity": 0.15}}
        figure.add_bar(name=part, orientation="h", x=[bars[name][part] for name in names], width=BAR, marker=marker)
    ends = {"mode": "text", "textposition": "middle right", "showlegend": False, "hoverinfo": "skip"}
    figure.add_scatter(x=totals, y=list(range(len(names))), text=[f" {total:,}" for total in totals], **ends)

    text = {"size": 16, "color": "#e9ecf3" if st.context.theme.type == "dark" else "#1b2130"}
    figure.update_xaxes(title=title, tickformat=",", range=[0, 1.25 * max(totals)])
    figure.update_xaxes(tickfont=text, title_font=text, automargin=True)
    figure.update_yaxes(visible=False, range=[len(names) - 1 + BAR / 2, BAR / 2 - 1])
    # Each name goes above its row. Beside it, a name would leave a phone no room for the bar.
    place = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False, "borderpad": 0}
    figure.update_layout(
        annotations=[{"text": name, "y": row - BAR / 2, **place} for row, name in enumerate(names)],
        legend={"orientation": "h", "y": 1.0, "yanchor": "bottom", "traceorder": "normal", "font": text},
        margin={"l": 0, "r": 8, "t": 8, "b": 0},
        barmode="stack",
        height=440,
        font=text,
        hoverlabel_font_size=15,
    )
    st.plotly_chart(figure, config={"displayModeBar": False})
