"""From the user's files to runs and regions."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gardenpath.core import files, tables
from gardenpath.core.errors import InputError, log
from gardenpath.core.files import PathLike
from gardenpath.core.keys import ColumnNames, split_names
from gardenpath.core.order import natural
from gardenpath.core.volume import Volume
from gardenpath.datasets.catalogue import load_data
from gardenpath.responses import images
from gardenpath.responses.atlas import describe_regions
from gardenpath.responses.region_series import read_region_runs
from gardenpath.responses.scans import SECTION_NAMES, SUBJECT_NAMES, Regions, Run

type Table = pd.DataFrame | PathLike


def as_list(given: Table | Sequence[PathLike]) -> list:
    """Accept one source or several. A name with ``*`` stands for its matches, 2 before 10."""
    found: list = []
    for one in [given] if isinstance(given, str | os.PathLike | pd.DataFrame) else given:
        is_pattern = not isinstance(one, pd.DataFrame) and "*" in str(one)
        found += (is_pattern and sorted(glob.glob(str(one)), key=natural)) or [one]  # noqa: PTH207
    return found


def as_table(given: Table) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given
    return tables.read_numbered(given, text=[*SUBJECT_NAMES, *SECTION_NAMES, "region", "name"])


def read_runs(
    bold: Table | Sequence[PathLike], *, tr: float | None, start: float, select: ColumnNames
) -> tuple[list[Run], list[str] | None]:
    """Return the runs and, if they come from a table, the regions' names."""
    sources = as_list(bold)
    if len(sources) == 1 and not isinstance(sources[0], pd.DataFrame) and Path(sources[0]).is_dir():
        selection = {
            key: value for key, _, value in (one.partition("=") for one in split_names(select))
        }
        sources = images.find_images(Path(sources[0]), selection)
    elif select:
        raise InputError("--select chooses among the runs in a BIDS or fMRIPrep folder.")
    if sources and all(
        isinstance(one, str | os.PathLike) and files.extension(one) == ".nii" for one in sources
    ):
        return images.read_image_runs([Path(one) for one in sources], tr=tr, start=start), None
    if len(sources) != 1:
        raise InputError("Give BOLD as one table, one BIDS or fMRIPrep folder, or NIfTI files.")
    return read_region_runs(as_table(sources[0]), tr=tr, start=start)


def confound_tables(
    runs: list[Run], given: Table | Sequence[PathLike] | None
) -> list[pd.DataFrame]:
    """Read the tables given, or else those that fMRIPrep left beside the runs."""
    if given is not None:
        sources = as_list(given)
        return [] if list(map(str, sources[:1])) == ["none"] else [as_table(one) for one in sources]
    found = [
        run.path
        and (
            images.companion(run.path, "desc-confounds_timeseries.tsv")
            or images.companion(run.path, "desc-confounds_regressors.tsv")
        )
        for run in runs
    ]
    if any(found) and not all(found):
        raise InputError(
            f"{runs[found.index(None)]} has no confounds file, though other runs do. Restore it, "
            "or give --confounds none."
        )
    return [as_table(path) for path in found if path]


def read_regions(
    names: list[str] | None, atlas: Volume | PathLike | None, table: Table | None
) -> Regions:
    """``atlas`` is ``"glasser"`` or a label image, whose BIDS table of names may lie beside it."""
    if isinstance(atlas, str) and atlas.lower() == "glasser":
        atlas, table = (
            load_data("glasser", "atlas"),
            load_data("glasser", "regions") if table is None else table,
        )
    elif isinstance(atlas, str | os.PathLike):
        beside = Path(atlas).with_name(files.stem(atlas) + ".tsv")
        if table is None and beside.is_file():
            log.info("The regions' names come from %s.", beside)
            table = beside
        atlas = Volume.read(atlas)
    return describe_regions(names, atlas, None if table is None else as_table(table))
