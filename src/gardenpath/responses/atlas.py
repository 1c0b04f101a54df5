"""Label images, and averaging voxels into their regions."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy

from gardenpath.core import columns
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, listing
from gardenpath.core.volume import Volume
from gardenpath.core.workers import mapped
from gardenpath.responses import images
from gardenpath.responses.scans import Regions, Run

MOST_REGIONS = 5000
_SIDE = re.compile(r"(?i)(?:^|[\s_.-])(?:(l|lh|left)|(r|rh|right))(?:$|[\s_.-])")
_ONE_SIDED = 0.8


def hemisphere_in(name: str) -> str:
    """Read ``L_V1``, ``V1_lh`` or ``Left V1``. A name such as ``LIFG`` has no label."""
    found = _SIDE.search(name)
    return "" if not found else "L" if found[1] else "R"


def describe_regions(
    names: list[str] | None, atlas: Volume | None, given: pd.DataFrame | None
) -> Regions:
    """Put together what names, a label image and a table of regions say.

    A hemisphere comes from the table, or from where the voxels lie, or from the name; never
    from the label's number, which atlases order in both ways.
    """
    table = _read_table(given) if given is not None else None
    if atlas is not None:
        found = _regions_in(atlas)
        if table is None:
            table = found
        elif "value" not in table:
            raise InputError(
                "--regions needs a column 'atlas_value': each region's number in --atlas."
            )
        by_place = table["value"].map(found.set_index("value")["hemisphere"]).fillna("")
        table["hemisphere"] = table["hemisphere"].where(table["hemisphere"] != "", by_place)
    if table is None:
        table = pd.DataFrame({"region": names, "hemisphere": ""})
    elif names is not None:
        table = _in_order(table, names)
    table["hemisphere"] = [
        side or hemisphere_in(name)
        for name, side in zip(table["region"], table["hemisphere"], strict=True)
    ]
    image = None
    if atlas is not None:
        rows = pd.Series(table.index + 1, table["value"])[table["value"].fillna(0).to_numpy() != 0]
        if rows.index.has_duplicates:
            raise InputError("--regions gives two regions the same atlas_value.")
        numbers = np.append(rows, 0).astype(np.int16)[
            rows.index.get_indexer(_labels(atlas).ravel())
        ]
        image = Volume(numbers.reshape(atlas.data.shape), atlas.affine)
    return Regions(table[["region", "hemisphere"]], image)


def _labels(atlas: Volume) -> np.ndarray:
    return np.rint(np.nan_to_num(atlas.data)).astype(np.int32)


def _regions_in(atlas: Volume) -> pd.DataFrame:
    labels = _labels(atlas)
    if np.abs(np.nan_to_num(atlas.data) - labels).max() > 0.01 or not labels.any():
        raise InputError("--atlas must be a label image, with a whole number for each region.")
    values, region = np.unique(labels[labels != 0], return_inverse=True)
    if len(values) > MOST_REGIONS:
        raise InputError(f"--atlas has {len(values):,} labels; the limit is {MOST_REGIONS:,}.")
    on_left = np.bincount(region, atlas.millimetres(np.argwhere(labels))[:, 0] < 0) / np.bincount(
        region
    )
    sides = np.select([on_left >= _ONE_SIDED, on_left <= 1 - _ONE_SIDED], ["L", "R"], "")
    return pd.DataFrame({"region": values.astype(str), "hemisphere": sides, "value": values})


def _read_table(given: pd.DataFrame) -> pd.DataFrame:
    name = next(iter(columns.find_columns(given, ["name"])), None)
    names = columns.labels(given[name or columns.require_column(given, "region", "--regions")])
    if names.duplicated().any():
        raise InputError(
            f"{columns.source_of(given)} lists {names[names.duplicated()].iloc[0]!r} twice."
        )
    table = pd.DataFrame({"region": names.to_numpy(), "hemisphere": ""})
    for side in columns.find_columns(given, ["hemisphere"]):
        table["hemisphere"] = [hemisphere_in(cell) for cell in columns.labels(given[side])]
    for value in columns.find_columns(given, ["atlas_value", "value", "index"])[:1]:
        table["value"] = columns.numbers(given, value)
    return table


def _in_order(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    if unknown := sorted(set(names) - set(table["region"])):
        raise InputError(
            f"These columns are not regions of the atlas: {listing(unknown, 5)}. Give --regions, a "
            "table with the columns 'region', 'hemisphere' and 'atlas_value'."
        )
    return table.set_index("region").loc[names].reset_index()


def region_series(
    runs: list[Run], regions: Regions, progress: Progress | None, scheduler: str | None = None
) -> dict[Run, np.ndarray]:
    """Return each run's (n_scans, n_regions) series, averaging its image if it has none.

    A region without voxels is constant.
    """
    found = {run: run.series for run in runs if run.series is not None}
    imaged = [run for run in runs if run.series is None]

    def tasks() -> Iterator[tuple]:
        last_grid = None
        for run in imaged:
            grid = images.first_volume(run)
            if (key := (grid.data.shape, grid.affine.tobytes())) != last_grid:
                averaging, last_grid = _averaging(regions, grid, run), key
            yield run, grid, *averaging

    averaged = mapped(_averaged, tasks(), scheduler if imaged else None)
    for done, (run, series) in enumerate(zip(imaged, averaged, strict=True), 1):
        found[run] = series
        if progress:
            progress("Averaging regions", done, len(imaged))
    return found


def _averaged(
    run: Run, grid: Volume, voxels: np.ndarray, means: scipy.sparse.csr_array
) -> np.ndarray:
    series = np.empty((len(run.times), means.shape[0]))
    for scans, values in images.volumes(run, grid):
        series[scans] = (means @ np.nan_to_num(values.take(voxels, axis=1)).T).T
    return series


def _averaging(
    regions: Regions, grid: Volume, run: Run
) -> tuple[np.ndarray, scipy.sparse.csr_array]:
    """Return the grid's labelled voxels, and the matrix that averages them by region."""
    assert regions.image is not None
    rows = regions.image.on_grid(grid.data.shape, grid.affine).data.ravel(order="F")
    voxels = np.flatnonzero(rows)
    if not len(voxels):
        raise InputError(f"{run} does not overlap the atlas. Are both in the same (MNI) space?")
    rows = rows[voxels].astype(np.int64) - 1
    weights = 1 / np.bincount(rows)[rows]
    return voxels, scipy.sparse.csr_array(
        (weights, (rows, np.arange(len(rows)))), (len(regions.table), len(rows))
    )
