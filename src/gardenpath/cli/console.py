"""What the commands show: notices and progress on stderr, tables on stdout."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from gardenpath.core.defaults import Progress
from gardenpath.core.errors import listing

if TYPE_CHECKING:
    import pandas as pd

    from gardenpath.core.result import Result

_SECONDS_BETWEEN_LINES = 15
_MOST_ROWS = 40
_DETAILS = ["r2_baseline", "r2_candidate", "loglik_low", "loglik_high", "clusters", "added"]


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


def show(table: pd.DataFrame, decimals: int = 4) -> None:
    print(
        table.head(_MOST_ROWS).to_string(
            index=False, na_rep="", float_format=f"{{:.{decimals}f}}".format
        )
    )
    if len(table) > _MOST_ROWS:
        print(f"… and {len(table) - _MOST_ROWS} more rows")


def show_entries(table: pd.DataFrame) -> None:
    """List rows whose cells are too long for columns."""
    for name, meaning, *rest in table.itertuples(index=False):
        print(f"{name}\n    {meaning}")
        for label, value in zip(table.columns[2:], rest, strict=True):
            print(f"    {label}: {value}")


def show_result(result: Result) -> None:
    if "protocol" in result.settings:
        print(
            f"{result.settings.get('title', 'Results')} (protocol: {result.settings['protocol']})"
        )
    _SUMMARIES[result.kind](result)
    print()


def check_folder(output: Path) -> None:
    from gardenpath.core import files

    files.check_writable(output, "report.html")


def check_table(output: Path, inputs: Sequence[Path | None]) -> None:
    from gardenpath.core import files, tables

    tables.check_output(output)
    files.check_outputs([output], inputs)


def write_table(table: pd.DataFrame, output: Path) -> None:
    from gardenpath.core import tables

    tables.write_table(table, output)
    tell(f"Wrote {len(table):,} rows to {output}")


def finish(result: Result, output: Path, inputs: Sequence[Path | None]) -> None:
    """Write a result's folder, and show its summary."""
    from gardenpath.core import files
    from gardenpath.report.page import write_results

    with files.staged(output, inputs) as scratch:
        write_results(result, scratch)
    show_result(result)
    tell(f"Wrote {output / 'report.html'}")


def _comparison(result: Result) -> None:
    shown = ["n", "delta_r2", "low", "high", "delta_loglik", "p", "p_adjusted"]
    ratio = ["chisq", "df", "p_lr"] * bool(result.settings.get("random"))
    show(result["comparisons"][["response", "candidate", *shown, *ratio]])
    for (unit, reason, count), rows in result["exclusions"].groupby(["unit", "reason", "count"]):
        tell(f"Left out: {count} {unit}, {reason} ({', '.join(rows['response'])})")
    if "contrasts" in result.tables:
        show(result["contrasts"][["response", "first", "second", *shown]])
    if "curvature" in result.tables:
        print("Curves against straight lines")
        show(result["curvature"][["response", "candidate", *shown]])
    if "conditions" in result.tables:
        show(result["conditions"].drop(columns=["candidate", "se"]).drop_duplicates())


def _reproduction(result: Result) -> None:
    for source, rows in result["reproduction"].groupby("source", sort=False):
        print(f"{source}\n{result.settings['notes'][source]}")
        show(rows.drop(columns="source"))


def _garden_paths(result: Result) -> None:
    print("Surprisal at the disambiguating word, in bits")
    means = result["spikes"].groupby("construction", sort=False)
    show(means[["ambiguous", "unambiguous", "difference"]].mean().reset_index())


def _regions(result: Result) -> None:
    for table, keys in ((result["effects"], ["term"]), (result["contrasts"], ["first", "second"])):
        for names, rows in table.groupby(keys, sort=False):
            reliable = list(rows["region"][rows["reliable"]])
            print(
                f"{' vs '.join(names)}: reliable in {len(reliable)} of "
                f"{len(rows)}  {listing(reliable, 8)}"
            )


def _tables(*names: str) -> Callable[[Result], None]:
    def summary(result: Result) -> None:
        for name in filter(result.tables.__contains__, names):
            print(name)
            show(result[name].drop(columns=_DETAILS, errors="ignore"))

    return summary


def _voxels(result: Result) -> None:
    if result["clusters"].empty:
        print("No reliable clusters.")
    else:
        show(result["clusters"])


_SUMMARIES: dict[str, Callable[[Result], None]] = {
    "compare": _comparison,
    "fmri_regions": _regions,
    "fmri_separate": _regions,
    "conditions": lambda result: show(result["effects"]),
    "fmri_voxels": _voxels,
    "garden_paths": _garden_paths,
    "scanpath": _tables("models", "durations"),
    "contour": _tables("shuffled", "rate", "facilitation", "structure", "harmonics"),
    "grid": _tables("models"),
    "locality": _tables("local_entropy", "correlations"),
    "reproduction": _reproduction,
}
