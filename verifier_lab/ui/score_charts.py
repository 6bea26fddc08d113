"""The workbench's two pictures."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from verifier_lab.scoring import Row
from verifier_lab.tissue.scoreboard import VoterRow
from verifier_lab.ui.charts import BLUE, RED, plain

CELL = 0.94  # of the distance between two columns
BAR = 0.34  # of the distance between two rows
AMBER = "#ffc83d"


def scoreboard(rows: Sequence[Row], kinds: Mapping[str, str]) -> go.Figure:
    """A cell for each checker and kind. Its bar is all of that kind's cases, and what is coloured went wrong."""
    checkers = list(dict.fromkeys(row.checker for row in rows))
    lefts, heights = [list(kinds).index(row.kind) for row in rows], [checkers.index(row.checker) for row in rows]
    wrong = [CELL * row.wrong_recorded / max(row.cases, 1) for row in rows]
    rejected = [CELL * row.right_rejected / max(row.cases, 1) for row in rows]
    bars = {"orientation": "h", "y": [height + 0.2 for height in heights], "width": BAR, "hoverinfo": "skip"}
    figure = go.Figure()
    figure.add_bar(x=[CELL] * len(rows), base=lefts, marker_color="rgba(138,148,168,0.2)", showlegend=False, **bars)
    figure.add_bar(x=wrong, base=lefts, name="wrong, and recorded", marker_color=RED, **bars)
    figure.add_bar(
        x=rejected,
        base=[left + width for left, width in zip(lefts, wrong, strict=True)],
        name="right, and rejected",
        marker={"color": AMBER, "pattern": {"shape": "/", "fillmode": "overlay", "solidity": 0.2}},
        **bars,
    )
    figure.add_scatter(
        x=lefts,
        y=[height - 0.17 for height in heights],
        text=[_in_words(row) for row in rows],
        mode="text",
        textposition="middle right",
        hoverinfo="skip",
        showlegend=False,
    )
    figure.add_bar(  # unseen, and on top: it takes the hover and the click for the whole cell
        orientation="h",
        x=[CELL] * len(rows),
        base=lefts,
        y=heights,
        width=0.9,
        marker_color="rgba(0,0,0,0)",
        customdata=[[row.checker, row.kind] for row in rows],
        hovertext=[_in_full(row, kinds[row.kind]) for row in rows],
        hoverinfo="text",
        showlegend=False,
    )
    titles = [f"<b>{plain(kind, 24)}</b>" for kind in kinds]
    middles = [index + CELL / 2 for index in range(len(kinds))]
    axis = {"showgrid": False, "zeroline": False, "fixedrange": True}
    figure.update_xaxes(side="top", tickvals=middles, ticktext=titles, range=[-0.05, len(kinds)], **axis)
    names = [f"<b>{plain(name, 20)}</b>" for name in checkers]
    figure.update_yaxes(tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -0.5], **axis)
    legend = {"orientation": "h", "y": 0, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}
    return figure.update_layout(barmode="overlay", height=80 + 56 * len(names), legend=legend, hovermode="closest")


def _in_words(row: Row) -> str:
    parts = [
        f"{count} {word}" for count, word in ((row.wrong_recorded, "wrong"), (row.right_rejected, "rejected")) if count
    ]
    return ", ".join(parts) or "✓"


def _in_full(row: Row, meaning: str) -> str:
    wrong, rejected = ("{:.0%} to {:.0%}".format(*interval) for interval in (row.wrong_interval, row.rejected_interval))
    return (
        f"{plain(meaning, 200)}<br>Wrong findings recorded: {row.wrong_recorded} of {row.cases} ({wrong})"
        f"<br>Right findings rejected: {row.right_rejected} of {row.cases} ({rejected})<br>Tool calls: {row.tool_calls}"
    )


def voter_lines(rows: Sequence[VoterRow]) -> go.Figure:
    figure = go.Figure()
    looks = {"bias": ("bias: folds and pen marks", RED, "square"), "slips": ("slips: clean slides", BLUE, "circle")}
    for source, (name, colour, symbol) in looks.items():
        points = [row for row in rows if row.source == source]
        figure.add_scatter(
            name=name,
            x=[row.voters for row in points],
            y=[row.error_rate for row in points],
            error_y={
                "array": [row.interval[1] - row.error_rate for row in points],
                "arrayminus": [row.error_rate - row.interval[0] for row in points],
            },
            line={"color": colour, "width": 4},
            marker={"symbol": symbol, "size": 12},
        )
    figure.update_xaxes(title="Voters", tickvals=sorted({row.voters for row in rows}))
    figure.update_yaxes(title="Votes that go wrong", tickformat=".0%", range=[-0.03, 1.05])
    return figure.update_layout(height=440, legend={"orientation": "h", "y": 1.0, "yanchor": "bottom"})
