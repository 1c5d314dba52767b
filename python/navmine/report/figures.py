"""Plotly figures as plain data, so that the report draws them without importing plotly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from textwrap import wrap
from typing import TYPE_CHECKING, Any, NamedTuple

from navmine import table
from navmine.query import whole_number
from navmine.report.labels import name, share, short_name
from navmine.text import counted, figure

if TYPE_CHECKING:
    import plotly.graph_objects

    from navmine.patterns import Pattern, Patterns
    from navmine.report.counts import Step

Figure = dict[str, Any]

OTHER, LEFT = "Other pages", "Left the site"

_INK, _MUTED = "#17212b", "#5c6875"
_BLUE, _VIOLET, _GREY, _ORANGE = "37,106,191", "124,77,196", "133,146,160", "221,122,66"
_FONT = {"family": "system-ui, -apple-system, 'Segoe UI', Roboto, Arial, sans-serif", "size": 12}
_NODE_WIDTH = 12
_NODE_GAP = 22  # a label's height, so that the labels of thin nodes never meet
_LABEL_LENGTH = 28
_LABEL_ROOM = 240
_ROUTE_LENGTH = 110
_LINE_LENGTH = 60
# Plotly reads tags in any text, and notebooks typeset what stands between dollar signs.
_AS_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;"})


class _Node(NamedTuple):
    label: str
    full_name: str
    sessions: int
    color: str


def to_plotly(data: Figure) -> plotly.graph_objects.Figure:
    """Make the figure that a notebook displays."""
    from plotly.graph_objects import Figure

    return Figure(data["data"], data["layout"] | {"template": "none"})


def flow_figure(steps: Sequence[Step]) -> Figure:
    """Draw the first steps as a Sankey diagram with one column each."""
    if len(steps) < 2:
        return _nothing("No session has a page.")
    total = sum(steps[0].moves[0])
    columns = [_nodes(step) for step in steps]
    columns[0].pop()  # empty sessions never came, so they do not leave
    shown = [[node for node in column if node.sessions] for column in columns]

    # Plotly sizes the nodes by this scale, but would centre and shuffle them.
    height = 60 + 52 * max(map(len, shown))
    scale = min((height - _NODE_GAP * (len(c) - 1)) / sum(n.sessions for n in c) for c in shown)
    nodes: dict[str, list[Any]] = {"x": [], "y": [], "color": [], "customdata": []}
    places: dict[tuple[int, int], int] = {}
    annotations = []
    for number, column in enumerate(columns):
        x = max(number / (len(steps) - 1), 1e-6)  # plotly takes 0 for no position
        annotations.append(_column_title(number, steps[number], x))
        top = 0.0
        for row, node in enumerate(column):
            if not node.sessions:
                continue
            y = (top + node.sessions * scale / 2) / height
            top += node.sessions * scale + _NODE_GAP
            places[number, row] = len(places)
            hover = f"<b>{_lines(node.full_name)}</b><br>{_portion(node.sessions, total)} of all"
            for key, value in zip(nodes, (x, y, f"rgb({node.color})", hover), strict=True):
                nodes[key].append(value)
            annotations.append(_node_label(node, x, y))

    links: dict[str, list[Any]] = {
        key: [] for key in ("source", "target", "value", "color", "customdata")
    }
    for link in _links(steps, columns, places):
        for key, value in zip(links, link, strict=True):
            links[key].append(value)

    hover_style = {"hovertemplate": "%{customdata}<extra></extra>", "hoverlabel": _hover_label()}
    sankey = {
        "type": "sankey",
        "arrangement": "fixed",
        "node": nodes
        | hover_style
        | {"pad": _NODE_GAP, "thickness": _NODE_WIDTH, "align": "left", "line": {"width": 0}},
        "link": links | hover_style,
    }
    margin = {"l": _NODE_WIDTH // 2 + 1, "r": _LABEL_ROOM, "t": 56, "b": 12}
    return {"data": [sankey], "layout": _layout(height, margin, annotations)}


def bar_figure(patterns: Patterns, rows: int) -> Figure:
    """Draw the first `rows` of an answer as bars, each under its route."""
    shown = list(patterns[: whole_number(rows, "rows", 1)])
    if not shown:
        return _nothing(table.heading(patterns))
    sign = table.arrow(patterns)
    color = _VIOLET if sign == table.LATER else _BLUE
    places = list(range(len(shown)))

    def route(row: Pattern) -> str:
        room = max(_LABEL_LENGTH, _ROUTE_LENGTH // len(row.pages))
        whole = f" {sign} ".join(short_name(page, room) for page in row.pages)
        return name(whole, _ROUTE_LENGTH + 20).translate(_AS_TEXT)

    def amount(row: Pattern) -> str:
        lower, upper = figure(row.support), figure(row.support + (row.error or 0))
        return lower if lower == upper else f"{lower} to {upper}"

    bars = {"type": "bar", "orientation": "h", "y": places, "width": 0.3}
    supports = bars | {
        "x": [row.support for row in shown],
        "marker": {"color": f"rgb({color})"},
        "hovertext": [f" {sign}<br>".join(_lines(name(p)) for p in row.pages) for row in shown],
        "hoverinfo": "text",
        "hoverlabel": _hover_label(),
    }
    errors = bars | {
        "x": [row.error or 0 for row in shown],
        "marker": {"color": f"rgba({color},0.3)"},
        "hoverinfo": "skip",
    }
    annotations = []
    for place, row in enumerate(shown):
        end = row.support + (row.error or 0)
        text = f"<b>{amount(row)}</b>  {_share(row.support, patterns.total)}"
        annotations.append(_text(route(row), 0, place, yanchor="bottom", yshift=6))
        annotations.append(_text(text, end, place, xshift=4))
    remarks = table.notes(patterns, len(shown))
    below = {"xref": "paper", "yref": "paper", "yanchor": "top", "font": {"color": _MUTED}}
    annotations.append(_text("<br>".join(remarks), 0, 0, **below, visible=bool(remarks)))
    margin = {"l": 16, "r": 150, "t": 48, "b": 12 + 18 * len(remarks)}
    layout = _layout(44 * len(shown), margin, annotations) | {
        "title": {"text": table.heading(patterns), "x": 0, "xref": "paper", "font": {"size": 15}},
        "barmode": "stack",
        "xaxis": {"visible": False, "range": [0, max(r.support + (r.error or 0) for r in shown)]},
        "yaxis": {"visible": False, "range": [len(shown) - 0.6, -0.7]},
    }
    return {"data": [supports, errors], "layout": layout}


def step_title(number: int) -> str:
    """Name a column of the flow, counting from 0."""
    return f"Page {number + 1}" if number else "Entry page"


def _nodes(step: Step) -> list[_Node]:
    return [
        *(_Node(short_name(p, _LABEL_LENGTH), name(p), n, _BLUE) for p, n in step.pages.items()),
        _Node(OTHER, OTHER, step.other, _GREY),
        _Node(LEFT, LEFT, step.left, _ORANGE),
    ]


def _links(
    steps: Sequence[Step], columns: list[list[_Node]], places: dict[tuple[int, int], int]
) -> Iterator[tuple[int, int, int, str, str]]:
    """Yield each band's source, target, sessions, colour and hover text."""
    for number, (sources, targets) in enumerate(pairwise(columns)):
        for row, moves in enumerate(steps[number + 1].moves):
            for to, sessions in enumerate(moves):
                if not sessions:
                    continue
                source, target = sources[row], targets[to]
                is_named = source.color == target.color == _BLUE
                color = _BLUE if is_named else _ORANGE if target.color == _ORANGE else _GREY
                yield (
                    places[number, row],
                    places[number + 1, to],
                    sessions,
                    f"rgba({color},{0.32 if is_named else 0.16})",
                    f"<b>{_lines(source.full_name)}</b> {table.NEXT}<br>"
                    f"<b>{_lines(target.full_name)}</b><br>"
                    f"{_portion(sessions, source.sessions)} of {source.sessions:,}",
                )


def _column_title(number: int, step: Step, x: float) -> dict[str, Any]:
    here = sum(step.pages.values()) + step.other
    amount = f"{here:,} stayed + {step.left:,} left" if number else counted(here, "session")
    text = f"<b>{step_title(number)}</b><br>{amount}"
    where = {"xref": "paper", "yref": "paper", "yanchor": "bottom", "yshift": 16}
    return _text(text, x, 1, **where, xshift=-_NODE_WIDTH // 2 - 1, font={"size": 13})


def _node_label(node: _Node, x: float, y: float) -> dict[str, Any]:
    label = node.label.translate(_AS_TEXT)
    text = f"<b>{node.sessions:,}</b>  {label if node.color == _BLUE else f'<i>{label}</i>'}"
    where = {"xref": "paper", "yref": "paper", "xshift": _NODE_WIDTH // 2 + 3}
    return _text(text, x, 1 - y, **where, bgcolor="rgba(255,255,255,0.85)", borderpad=1)


def _portion(sessions: int, total: int) -> str:
    return f"{counted(sessions, 'session')}, {_share(sessions, total)}"


def _share(part: float, whole: float) -> str:
    return share(part, whole).translate(_AS_TEXT)


def _lines(text: str) -> str:
    return "<br>".join(line.translate(_AS_TEXT) for line in wrap(text, _LINE_LENGTH))


def _text(text: str, x: float, y: float, **style: Any) -> dict[str, Any]:
    plain = {"showarrow": False, "xanchor": "left", "yanchor": "middle", "align": "left"}
    return plain | {"text": text, "x": x, "y": y} | style


def _hover_label() -> dict[str, Any]:
    font = _FONT | {"color": "white"}
    return {"bgcolor": _INK, "bordercolor": _INK, "font": font, "align": "left"}


def _layout(height: int, margin: dict[str, int], annotations: list[Any]) -> dict[str, Any]:
    return {
        "height": height + margin["t"] + margin["b"],
        "margin": margin,
        "font": _FONT | {"color": _INK},
        "showlegend": False,
        "annotations": annotations,
    }


def _nothing(reason: str) -> Figure:
    note = _text(reason, 0, 0.5, xref="paper", yref="paper")
    layout = _layout(40, dict.fromkeys("lrtb", 16), [note])
    return {
        "data": [],
        "layout": layout | {axis: {"visible": False} for axis in ("xaxis", "yaxis")},
    }
