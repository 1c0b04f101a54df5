"""Putting sections together in one HTML file, and results in one folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2
import pandas as pd

from gardenpath.core import files
from gardenpath.core.errors import check_choice
from gardenpath.core.files import PathLike
from gardenpath.core.result import Result
from gardenpath.core.version import __version__
from gardenpath.report import (
    comparison,
    conditions,
    contours,
    fmri,
    fmri_separate,
    grids,
    locality,
    scanpaths,
    studies,
    words,
)
from gardenpath.report.blocks import Chart, Section

type Item = Result | pd.DataFrame

_SECTIONS: dict[str, Callable[[Result], Section]] = {
    "compare": comparison.section,
    "fmri_regions": fmri.regions,
    "conditions": conditions.section,
    "fmri_separate": fmri_separate.section,
    "fmri_voxels": fmri.voxels,
    "garden_paths": studies.garden_paths,
    "contour": contours.section,
    "locality": locality.section,
    "grid": grids.section,
    "scanpath": scanpaths.section,
    "reproduction": studies.reproduction,
}


def write_report(
    items: Item | Sequence[Item],
    path: PathLike,
    *,
    title: str | None = None,
    note: str | None = None,
    figures: PathLike | None = None,
) -> None:
    """Write results and word tables as one page that needs no other file and no network.

    ``note`` stands out under the title. Each figure also goes to the folder ``figures``,
    as SVG, if that is given.
    """
    given = [items] if isinstance(items, Result | pd.DataFrame) else items
    sections = [_section(item) for item in given]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gardenpath.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        title=title or (sections[0].title if len(sections) == 1 else "Results"),
        note=note,
        sections=sections,
        version=__version__,
    )
    with files.staged(Path(path).parent) as scratch:
        (scratch / Path(path).name).write_text(page, encoding="utf-8")
    if figures is not None:
        _write_figures(sections, figures)


def write_results(
    result: Result, folder: PathLike, *, title: str | None = None, note: str | None = None
) -> None:
    """Write a result's tables, its ``report.html`` and its figures into a folder."""
    with files.staged(folder) as scratch:
        result.save(scratch)
        write_report(
            result, scratch / "report.html", title=title, note=note, figures=scratch / "figures"
        )


def _section(item: Item) -> Section:
    if isinstance(item, pd.DataFrame):
        return words.section(item)
    check_choice("The kind of result", item.kind, _SECTIONS)
    return _SECTIONS[item.kind](item)


def _write_figures(sections: list[Section], folder: PathLike) -> None:
    with files.staged(folder) as scratch:
        for number, section in enumerate(sections, 1):
            prefix = f"{number}-" if len(sections) > 1 else ""
            for block in (block for part in section.parts.values() for block in part):
                if isinstance(block, Chart):
                    (scratch / f"{prefix}{block.name}.svg").write_text(block.svg, encoding="utf-8")
