"""Markdown tables and charts from saved results."""

import re
import shutil
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from benchmarks.jobs import JOBS
from benchmarks.results import Plot, Row, Table, Verdict, load

_INK, _BLUE, _PALE_BLUE = "#24292f", "#1f6feb", "#a5c8f7"
_FIRST_RESULT = "## Targets\n"


def write_all(folder: Path) -> None:
    """Make results.md, headline.svg and every table's plots from the folder's JSON files."""
    # No dates or random ids, so that the same results give the same files.
    matplotlib.rcParams.update({"svg.hashsalt": "navmine", "text.color": _INK})
    saved = [load(path) for job in JOBS if (path := folder / f"{job}.json").exists()]
    tables = [table for _, some in saved for table in some]
    verdicts = [verdict for table in tables for verdict in table.verdicts]
    parts = ["# Benchmark results\n"]
    if headlines := [verdict for verdict in verdicts if verdict.headline]:
        parts.append(_save(_headline_chart(headlines), folder, "headline"))
    parts += [_FIRST_RESULT, *sorted({f"{machine}.\n" for machine, _ in saved})]
    parts.append(_verdict_grid(verdicts))
    for table in tables:
        parts.append(_section(table))
        parts += [_save(_line_chart(plot, table.rows), folder, plot.name) for plot in table.plots]
    (folder / "results.md").write_text("\n".join(parts))


def publish(folder: Path, docs: Path) -> None:
    """Replace the results, with which the manual's page ends, and its pictures."""
    page = docs / "performance.md"
    _, heading, results = (folder / "results.md").read_text().partition(_FIRST_RESULT)
    results = re.sub(r"\]\((?=[\w-]+\.svg\))", "](images/", results)
    page.write_text(page.read_text().partition(_FIRST_RESULT)[0] + heading + results)
    for picture in folder.glob("*.svg"):
        shutil.copy(picture, docs / "images")


def markdown(table: Table) -> str:
    return f"{_section(table)}\n{_verdict_grid(table.verdicts)}"


def _section(table: Table) -> str:
    return f"## {table.title}\n\n{table.method}\n\n{_grid(table.rows)}"


def _verdict_grid(verdicts: list[Verdict]) -> str:
    return _grid([_verdict_row(verdict) for verdict in verdicts])


def _verdict_row(verdict: Verdict) -> Row:
    def shown(value: float | None, qualifier: str) -> str | None:
        return None if value is None else f"{qualifier}{_cell(value)}{verdict.unit}"

    floor = "at least " if verdict.is_floor else ""
    return {
        "measure": verdict.name,
        "all cores": shown(verdict.value, floor),
        "1 thread": shown(verdict.one_thread, floor),
        "target": shown(verdict.target, "at most " if verdict.at_most else "at least "),
        "met": "yes" if verdict.met else "not shown" if verdict.is_floor else "no",
    }


def _grid(rows: list[Row]) -> str:
    if not rows:
        return ""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    is_text = [any(isinstance(row.get(name), str) for row in rows) for name in columns]
    lines = [columns, ["---" if text else "--:" for text in is_text]]
    lines += [[_cell(row.get(name)) for name in columns] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.3g}"


def _headline_chart(verdicts: list[Verdict]) -> Figure:
    verdicts = sorted(verdicts, key=lambda verdict: verdict.value)
    figure = Figure(figsize=(8, 0.9 + 0.55 * len(verdicts)), layout="constrained")
    axes = figure.subplots()
    for place, verdict in enumerate(verdicts):
        bars = [(0.19, verdict.value, _BLUE), (-0.19, verdict.one_thread, _PALE_BLUE)]
        for (offset, value, color), label in zip(bars, ["all cores", "one thread"], strict=True):
            if value is not None:
                bar = axes.barh(
                    place + offset, value - 1, 0.36, left=1, color=color, label=label * (not place)
                )
                text = f"{'≥ ' * verdict.is_floor}{value:.{int(value < 10)}f}x"
                axes.bar_label(bar, [text], padding=4, fontsize=9)
    axes.set_yticks(range(len(verdicts)), [str(verdict.headline) for verdict in verdicts])
    axes.set_xscale("log")
    axes.set_xlim(min(1, verdicts[0].value / 2), verdicts[-1].value * 2.2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.set_xlabel("Times as fast as the peer (geometric mean, log scale)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    return figure


def _line_chart(plot: Plot, rows: list[Row]) -> Figure:
    panels = list(dict.fromkeys(row.get(plot.panels or "") for row in rows))
    figure = Figure(figsize=(3.5 + 2.5 * len(panels), 3.6), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for line, marker in zip(plot.lines, "os^vDP", strict=False):
            own = [row for row in rows if row.get(plot.panels or "") == panel]
            points = [(row[plot.x], row[line]) for row in own if row.get(line) is not None]
            axes.plot([x for x, _ in points], [y for _, y in points], marker=marker, label=line)
        axes.set(title=panel, xlabel=plot.x, ylabel=plot.y_label)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.locator_params(axis="x", nbins=5)
        if plot.log:
            axes.set_yscale("log")
        else:
            axes.set_ylim(0, axes.dataLim.y1 * 1.08)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _save(figure: Figure, folder: Path, name: str) -> str:
    figure.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})
    return f"![{name}]({name}.svg)\n"
