"""The look that all figures share, and their SVG."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#1f6096", "#c8551b", "#8a929b"
PAGE_WIDTH = 9.2

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#6b737c",
    "axes.formatter.use_mathtext": False,
    "legend.frameon": False,
    "figure.constrained_layout.h_pad": 0.07,
    # Labels are users' words: they stay selectable text, and "$" starts no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
}


@contextmanager
def _style(salt: str) -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        # The viewer's fonts draw the text, so glyphs that matplotlib's lack do no harm.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def svg[**Arguments](draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    """Make a function that builds a figure return that figure's SVG."""

    @wraps(draw)
    def render(*arguments: Arguments.args, **options: Arguments.kwargs) -> str:
        buffer = io.StringIO()
        with _style(draw.__name__):
            metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            draw(*arguments, **options).savefig(buffer, format="svg", dpi=130, metadata=metadata)
        text = buffer.getvalue()
        return re.sub(r' id="[a-z.0-9]+_\d+"', "", text[text.index("<svg") :])

    return render


def panels(
    count: int, height: float, *, across: int = 3, **sharing: Any
) -> tuple[Figure, list[Any]]:
    """Lay out ``count`` axes in rows, each ``height`` inches tall."""
    from matplotlib.figure import Figure

    columns = min(count, 2 if count == 4 and across == 3 else across)
    rows = -(-count // columns)
    width = min(PAGE_WIDTH, 2.2 + 3.4 * columns)
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    axes = list(np.ravel(figure.subplots(rows, columns, **sharing)))
    for spare in axes[count:]:
        spare.set_visible(False)
    return figure, axes[:count]


def short(label: object, width: int = 30) -> str:
    return "\n".join(textwrap.wrap(str(label), width, max_lines=2, placeholder="…"))


def forest(
    axes: Any,
    labels: list[str],
    values: np.ndarray,
    bounds: np.ndarray,
    solid: np.ndarray,
    line: float = 0,
) -> None:
    """Draw estimates with (2, n) intervals, from the top down."""
    places = np.arange(len(labels))
    axes.axvline(line, color=GREY, linewidth=0.8)
    axes.hlines(places, *bounds, color=np.where(solid, BLUE, GREY), linewidth=1.6)
    faces, edges = np.where(solid, BLUE, "white"), np.where(solid, BLUE, GREY)
    axes.scatter(values, places, s=30, c=faces, edgecolors=edges, zorder=3)
    axes.set_yticks(places, [short(label) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)


def heat_map(
    values: np.ndarray, rows: list[str], columns: list[str], label: str, top: float
) -> Figure:
    """Draw a matrix on a scale from ``-top`` to ``top``, with its numbers if they fit."""
    from matplotlib.figure import Figure

    is_small = max(values.shape) <= 16
    size = min(PAGE_WIDTH, 3 + 0.55 * len(columns)), 1.4 + (0.38 if is_small else 0.14) * len(rows)
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    mesh = axes.pcolormesh(values, cmap="RdBu_r", vmin=-top, vmax=top, edgecolors="white", lw=0.5)
    axes.set_xticks(np.arange(len(columns)) + 0.5, map(short, columns), rotation=35, ha="right")
    axes.set_yticks(np.arange(len(rows)) + 0.5, [short(row) for row in rows])
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=9 if is_small else 7)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values) if is_small else ():
        if np.isfinite(value):
            colour = "white" if abs(value) > 0.6 * top else "black"
            text = f"{value:z.2f}" if top > 0.2 else f"{value:z.3f}"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
    bar = figure.colorbar(mesh, label=label, shrink=min(0.8, 3 / size[1]))
    bar.outline.set_visible(False)
    return figure
