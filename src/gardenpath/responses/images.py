"""Runs in NIfTI files, alone or in a BIDS or fMRIPrep folder."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gardenpath.core import files
from gardenpath.core.errors import InputError, listing
from gardenpath.core.order import natural
from gardenpath.core.volume import Volume, open_image
from gardenpath.responses.scans import Run

_VALUES_AT_ONCE = 16_000_000
_SECONDS_PER_UNIT = {"msec": 1e-3, "usec": 1e-6}
_OF_THE_IMAGE = ("space", "res", "den", "desc", "echo")


def entities(path: Path) -> dict[str, str]:
    return dict(re.findall(r"(?:^|_)([a-z]+)-([A-Za-z0-9]+)", path.name))


def find_images(folder: Path, selection: dict[str, str]) -> list[Path]:
    """Find the BOLD runs with the selected entities, preferring preprocessed ones."""
    every = [path for path in folder.rglob("sub-*_bold.nii*") if files.extension(path) == ".nii"]
    every = [path for path in every if entities(path).get("desc") == "preproc"] or every
    found = [path for path in every if selection.items() <= entities(path).items()]
    if not found:
        wanted = "".join(f"_{key}-{value}" for key, value in selection.items())
        raise InputError(f"{folder} holds no BOLD files named like sub-*{wanted}*_bold.nii.gz.")
    for key in ("task", *_OF_THE_IMAGE):
        if len(values := sorted({entities(path).get(key, "") for path in found})) > 1:
            raise InputError(
                f"{folder} holds runs with different {key}: {listing(map(repr, values))}. "
                f"Choose one, as in --select {key}={values[-1]}."
            )
    return sorted(found, key=lambda path: natural(path.name))


def companion(path: Path, ending: str, *, keep_space: bool = False) -> Path | None:
    """Find a run's fMRIPrep file, such as its confounds, by the end of its name."""
    dropped = ["desc"] if keep_space else _OF_THE_IMAGE
    start = "_".join(
        f"{key}-{value}" for key, value in entities(path).items() if key not in dropped
    )
    return found if (found := path.with_name(f"{start}_{ending}")).is_file() else None


def read_image_runs(paths: Sequence[Path], *, tr: float | None, start: float) -> list[Run]:
    """Read the headers only. A file whose name has no ``sub-`` is a participant of its own."""
    runs: dict[tuple[str, str], Run] = {}
    for path in paths:
        with open_image(path) as image:
            if len(image.shape) != 4 or image.shape[3] < 2:
                raise InputError(f"{path} has shape {image.shape}; a run of scans is 4-D.")
            scans, unit = image.shape[3], image.header.get_xyzt_units()[1]
            in_header = float(image.header.get_zooms()[3]) * _SECONDS_PER_UNIT.get(unit, 1)
        sidecar = path.with_name(files.stem(path) + ".json")
        facts = files.read_json(sidecar) if sidecar.is_file() else {}
        # A header with no unit and a step of 1 was simply never set.
        stated = {"its header": None if (unit, in_header) == ("unknown", 1) else in_header}
        step = _repetition_time(
            path, stated | {sidecar.name: facts.get("RepetitionTime"), "--tr": tr}
        )
        names = entities(path)
        subject = (
            f"sub-{names['sub']}" if "sub" in names else "1" if "run" in names else files.stem(path)
        )
        name = (
            "/".join(names[key].lstrip("0") or "0" for key in ("ses", "run") if key in names) or "1"
        )
        if (subject, name) in runs:
            raise InputError(f"{runs[subject, name]} and {path} are both run {name} of {subject}.")
        times = start + float(facts.get("StartTime", 0)) + step * np.arange(scans)
        runs[subject, name] = Run(subject, name, None, times, path=path)
    return list(runs.values())


def _repetition_time(path: Path, stated: dict[str, float | None]) -> float:
    known = {source: float(value) for source, value in stated.items() if value}
    if not known:
        raise InputError(f"{path} does not say its repetition time. Give --tr.")
    if max(known.values()) > 1.01 * min(known.values()):
        both = " but ".join(f"{value:g} s in {source}" for source, value in known.items())
        raise InputError(f"{path}: the repetition time is {both}. Correct the wrong one.")
    return list(known.values())[-1]


def first_volume(run: Run) -> Volume:
    assert run.path is not None
    with open_image(run.path) as image:
        return Volume(np.asarray(image.dataobj[..., 0]), image.affine)


def volumes(run: Run, grid: Volume) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield a few scans at a time as (n_scans, n_voxels), voxels in Fortran order."""
    assert run.path is not None
    with open_image(run.path) as image:
        if image.shape[:3] != grid.data.shape or not np.allclose(
            image.affine, grid.affine, atol=0.01
        ):
            raise InputError(
                f"{run.path} is not on the other runs' grid. Resample them to one space."
            )
        step = max(1, _VALUES_AT_ONCE // grid.data.size)
        for first in range(0, len(run.times), step):
            scans = slice(first, first + step)
            yield (
                scans,
                np.asarray(image.dataobj[..., scans]).reshape(grid.data.size, -1, order="F").T,
            )
