"""What the commands show: notices and progress on stderr, tables on stdout."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from gardenpath.core.defaults import Progress
from gardenpath.core.errors import listing

if TYPE_CHECKING:
    import pandas as pd

    from gardenpath.core.result import Result

_SECONDS_BETWEEN_LINES = 15
_MOST_ROWS = 40


def tell(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress() -> Iterator[Progress]:
    """Yield a callback that draws a bar on a terminal, and writes a line now and then in a log."""
    if not sys.stderr.isatty():
        shown: dict[str, float] = {}
        began: dict[str, tuple[float, int]] = {}

        def write(task: str, done: int, total: int) -> None:
            now = time.monotonic()
            if not done or task not in began:
                began[task] = now, done
            if task not in shown or now - shown[task] >= _SECONDS_BETWEEN_LINES:
                shown[task], (start, done_before) = now, began[task]
                left = ""
                if total > done > done_before:
                    seconds = (now - start) * (total - done) / (done - done_before)
                    left = f", {timedelta(seconds=round(seconds))} left"
                tell(f"{task}: {done / max(total, 1):.0%}{left}")

        yield write
        return

    import rich.console
    import rich.markup
    import rich.progress

    with rich.progress.Progress(
        console=rich.console.Console(stderr=True), transient=True, speed_estimate_period=600
    ) as bars:
        tasks: dict[str, rich.progress.TaskID] = {}

        def draw(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(rich.markup.escape(task))
            bars.update(tasks[task], completed=done, total=total)

        yield draw


def show(table: "pd.DataFrame", decimals: int = 4) -> None:
    print(
        table.head(_MOST_ROWS).to_string(
            index=False, na_rep="", float_format=f"{{:.{decimals}f}}".format
        )
    )
    if len(table) > _MOST_ROWS:
        print(f"… and {len(table) - _MOST_ROWS} more rows")


def show_entries(table: "pd.DataFrame") -> None:
    """List rows whose cells are too long for columns."""
    for name, meaning, *rest in table.itertuples(index=False):
        print(f"{name}\n    {meaning}")
        for label, value in zip(table.columns[2:], rest, strict=True):
            print(f"    {label}: {value}")


def show_result(result: "Result") -> None:
    if "protocol" in result.settings:
        print(
            f"{result.settings.get('title', 'Results')} (protocol: {result.settings['protocol']})"
        )
    _SUMMARIES[result.kind](result)
    print()


def _comparison(result: "Result") -> None:
    shown = ["n", "delta_r2", "low", "high", "delta_loglik", "p", "p_adjusted"]
    show(result["comparisons"][["response", "candidate", *shown]])
    for (unit, reason, count), rows in result["exclusions"].groupby(["unit", "reason", "count"]):
        tell(f"Left out: {count} {unit}, {reason} ({', '.join(rows['response'])})")
    if "contrasts" in result.tables:
        show(result["contrasts"][["response", "first", "second", *shown]])


def _reproduction(result: "Result") -> None:
    for source, rows in result["reproduction"].groupby("source", sort=False):
        print(f"{source}\n{result.settings['notes'][source]}")
        show(rows.drop(columns="source"))


def _garden_paths(result: "Result") -> None:
    print("Surprisal at the disambiguating word, in bits")
    means = result["spikes"].groupby("construction", sort=False)
    show(means[["ambiguous", "unambiguous", "difference"]].mean().reset_index())


def _regions(result: "Result") -> None:
    for table, keys in ((result["effects"], ["term"]), (result["contrasts"], ["first", "second"])):
        for names, rows in table.groupby(keys, sort=False):
            reliable = list(rows["region"][rows["reliable"]])
            print(
                f"{' vs '.join(names)}: reliable in {len(reliable)} of "
                f"{len(rows)}  {listing(reliable, 8)}"
            )


def _voxels(result: "Result") -> None:
    if result["clusters"].empty:
        print("No reliable clusters.")
    else:
        show(result["clusters"])


_SUMMARIES: dict[str, Callable[["Result"], None]] = {
    "compare": _comparison,
    "fmri_regions": _regions,
    "fmri_separate": _regions,
    "conditions": lambda result: show(result["effects"]),
    "fmri_voxels": _voxels,
    "garden_paths": _garden_paths,
    "reproduction": _reproduction,
}
