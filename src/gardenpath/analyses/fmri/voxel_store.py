"""Holding a brain's voxels in memory that does not grow with the number of participants."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy

from gardenpath.analyses.fmri.timeline import Timeline
from gardenpath.core.errors import InputError
from gardenpath.core.volume import Volume
from gardenpath.responses import images
from gardenpath.responses.scans import Run

_LARGEST_Z = 6
_VOXELS_AT_ONCE = 8192


class Brain:
    """The analysed voxels of a grid."""

    def __init__(self, runs: list[Run], mask: Volume | None) -> None:
        self.grid = images.first_volume(runs[0])
        inside = np.zeros(self.grid.data.shape, bool)
        for own in [mask] if mask else map(_extent, {run.subject: run for run in runs}.values()):
            inside |= np.nan_to_num(own.on_grid(inside.shape, self.grid.affine).data) != 0
        self.voxels = np.flatnonzero(inside.ravel(order="F"))
        if not len(self.voxels):
            raise InputError(f"No voxel of {runs[0]} is inside the mask and above zero.")
        self._longest = max(len(run.times) for run in runs)

    @cached_property
    def _buffer(self) -> np.ndarray:
        return np.empty((self._longest, len(self.voxels)), np.float32)

    def read(self, run: Run) -> np.ndarray:
        """Return (n_scans, n_voxels), in a buffer that the next run overwrites."""
        series = self._buffer[: len(run.times)]
        for scans, values in images.volumes(run, self.grid):
            series[scans] = values.take(self.voxels, axis=1)
        return series

    def volume(self, values: np.ndarray) -> Volume:
        flat = np.full(self.grid.data.size, np.nan, np.float32)
        flat[self.voxels] = values
        return Volume(flat.reshape(self.grid.data.shape, order="F"), self.grid.affine)


def _extent(run: Run) -> Volume:
    assert run.path is not None
    found = images.companion(run.path, "desc-brain_mask.nii.gz", keep_space=True)
    return Volume.read(found) if found else images.first_volume(run)


class Spread:
    """Running sums over participants, so that memory does not grow with their number."""

    def __init__(self, voxels: int) -> None:
        self._count, self._sum, self._squares = np.zeros((3, voxels))

    def add(self, values: np.ndarray) -> None:
        self._count += np.isfinite(values)
        self._sum += (known := np.nan_to_num(values.astype(float)))
        self._squares += known**2

    @property
    def mean(self) -> np.ndarray:
        return self._sum / np.where(self._count > 0, self._count, np.nan)

    def t_test(self) -> tuple[np.ndarray, np.ndarray]:
        """Return z, and the two-sided p of a one-sample t-test."""
        with np.errstate(all="ignore"):
            variance = (self._squares - self._sum * self.mean) / (self._count - 1)
            tail = scipy.special.stdtr(
                self._count - 1, -np.abs(self.mean) / np.sqrt(variance / self._count)
            )
        return -np.sign(self.mean) * scipy.special.ndtri(np.maximum(tail, 1e-300)), 2 * tail


class Sums:
    """The listeners' summed series in 16-bit fixed point: half the memory, and ample precision."""

    def __init__(self, timeline: Timeline, voxels: int) -> None:
        listeners = np.bincount(np.concatenate(list(timeline.rows.values()))).max()
        self._largest = 32767 // listeners
        self._shape = len(timeline), voxels

    @cached_property
    def _values(self) -> np.ndarray:
        return np.zeros(self._shape, np.int16)

    def merge(self, other: Sums) -> None:
        if other is not self:
            self._values += other._values

    def add(self, rows: np.ndarray, series: np.ndarray) -> None:
        scaled = np.empty(series.shape[1], np.float32)
        for row, values in zip(rows, series, strict=True):
            np.multiply(values, np.float32(self._largest / _LARGEST_Z), out=scaled)
            self._values[row] += scaled.clip(-self._largest, self._largest, out=scaled).astype(
                np.int16
            )

    def __iter__(self) -> Iterator[np.ndarray]:
        for first in range(0, self._values.shape[1], _VOXELS_AT_ONCE):
            yield self._values[:, first : first + _VOXELS_AT_ONCE]
