"""The report's charts: SVG for the page, PNG for Markdown. The same report gives the same bytes."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mining.analytics.connection import Row
from mining.reports.model import PLATFORM_NAMES, WeeklyReport

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {
    "cuda": "#009E73",
    "rocm": "#D55E00",
    "xpu": "#0072B2",
    "mps": "#CC79A7",
    "other": "#E69F00",
    "cpu": "#56B4E9",
    "unknown": "#A0A7B0",
}
_PANEL_INCHES = (5.2, 2.7)
_GREY = "#57606a"

Panel = Callable[[Axes, WeeklyReport], None]


def svg_charts(report: WeeklyReport) -> dict[str, str]:
    """Each chart's markup, by its caption."""
    charts = {}
    for caption, draw in _panels(report).items():
        with _styled(caption):
            figure = Figure(_PANEL_INCHES, layout="constrained")
            draw(figure.subplots(), report)
            markup = io.StringIO()
            figure.savefig(markup, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        charts[caption] = "<svg" + markup.getvalue().partition("<svg")[2]
    return charts


def png_chart(report: WeeklyReport) -> bytes | None:
    panels = _panels(report)
    if not panels:
        return None
    with _styled("png"):
        figure = Figure((_PANEL_INCHES[0] * len(panels), _PANEL_INCHES[1] + 0.3), layout="constrained")
        for axes, (caption, draw) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
        ):
            axes.set_title(caption, loc="left", fontsize=10)
            draw(axes, report)
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
    return image.getvalue()


def _panels(report: WeeklyReport) -> dict[str, Panel]:
    has = {key: any(row[key] for row in report.platform_weeks) for key in ("failed_jobs", "reports")}
    panels: dict[str, Panel] = {}
    if has["failed_jobs"]:
        panels["Failed jobs a week"] = lambda axes, report: _bars(axes, report, "failed_jobs")
    if has["failed_jobs"] and report.has_rates:
        panels["Share of jobs that failed"] = _rates
    elif has["reports"]:
        panels["Threads that report a failure, a week"] = lambda axes, report: _bars(axes, report, "reports")
    return panels


def _bars(axes: Axes, report: WeeklyReport, key: str) -> None:
    below = [0] * len(report.weeks)
    for backend, weeks in _series(report, key):
        heights = [week[key] if week else 0 for week in weeks]
        axes.bar(range(len(weeks)), heights, 0.7, below, color=COLOURS[backend], label=PLATFORM_NAMES[backend])
        below = [base + height for base, height in zip(below, heights, strict=True)]
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.set_ylim(0, max(below) * 1.05)
    _finish(axes, report)


def _rates(axes: Axes, report: WeeklyReport) -> None:
    for backend, weeks in _series(report, "total_jobs"):
        rates = [w["failed_jobs"] / w["total_jobs"] if w and w["total_jobs"] else float("nan") for w in weeks]
        axes.plot(rates, marker="o", markersize=3, color=COLOURS[backend], label=PLATFORM_NAMES[backend], clip_on=False)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.set_ylim(bottom=0)
    _finish(axes, report)


def _series(report: WeeklyReport, key: str) -> Iterator[tuple[str, list[Row | None]]]:
    for backend in PLATFORM_NAMES:
        weeks = {row["week"]: row for row in report.platform_weeks if row["backend"] == backend}
        if any(row[key] for row in weeks.values()):
            yield backend, [weeks.get(week) for week in report.weeks]


def _finish(axes: Axes, report: WeeklyReport) -> None:
    weeks = report.weeks
    axes.set_xticks(range(len(weeks)), [f"W{week.isocalendar().week:02}" for week in weeks], fontsize=8)
    axes.get_xticklabels()[-1].set_fontweight("bold")
    axes.set_xlim(-0.6, len(weeks) - 0.4)
    axes.tick_params(length=0)
    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.1), ncols=5, frameon=False, handlelength=1, columnspacing=1.2)


@contextmanager
def _styled(salt: str) -> Iterator[None]:
    with matplotlib.rc_context():
        # A user's matplotlibrc must not change the report.
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "svg.hashsalt": salt,
                "svg.fonttype": "none",
                "text.parse_math": False,
                "font.size": 9,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.spines.left": False,
                "axes.edgecolor": "#d0d7de",
                "axes.grid": True,
                "axes.grid.axis": "y",
                "axes.axisbelow": True,
                "grid.color": "#eaeef2",
                "xtick.color": _GREY,
                "ytick.color": _GREY,
            }
        )
        yield
