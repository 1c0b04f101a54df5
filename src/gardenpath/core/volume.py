"""A brain image in memory."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike


@dataclass(frozen=True, eq=False)
class Volume:
    """(x, y, z) values, and the (4, 4) map from their indices to millimetres."""

    data: np.ndarray
    affine: np.ndarray

    @classmethod
    def read(cls, path: PathLike) -> Volume:
        with open_image(path) as image:
            if np.prod(image.shape[3:]) > 1 or len(image.shape) < 3:
                raise InputError(f"{path} has shape {image.shape}; one 3-D volume is needed.")
            return cls(np.asarray(image.dataobj).reshape(image.shape[:3]), image.affine)

    def write(self, path: PathLike) -> None:
        self.as_nifti().to_filename(path)

    def as_nifti(self) -> Any:
        import nibabel

        return nibabel.Nifti1Image(self.data, self.affine)

    def millimetres(self, indices: np.ndarray) -> np.ndarray:
        return indices @ self.affine[:3, :3].T + self.affine[:3, 3]

    def at(self, millimetres: np.ndarray) -> np.ndarray:
        """Return the nearest voxel's value at (n, 3) points; 0 outside the image."""
        inverse = np.linalg.inv(self.affine)
        indices = np.rint(millimetres @ inverse[:3, :3].T + inverse[:3, 3]).astype(np.int64)
        inside = ((indices >= 0) & (indices < self.data.shape)).all(1)
        values = np.zeros(len(indices), self.data.dtype)
        values[inside] = self.data[tuple(indices[inside].T)]
        return values

    def on_grid(self, shape: tuple[int, ...], affine: np.ndarray) -> Volume:
        """Resample to another grid by nearest neighbours, so that labels stay labels."""
        points = np.indices(shape).reshape(3, -1).T @ affine[:3, :3].T + affine[:3, 3]
        return Volume(self.at(points).reshape(shape), affine)


@contextmanager
def open_image(path: PathLike) -> Iterator[Any]:
    """Open a NIfTI file without reading its voxels, and name it in any reading error."""
    import nibabel
    from nibabel.filebasedimages import ImageFileError

    try:
        yield nibabel.load(path, keep_file_open=True)
    except InputError:
        raise
    except (
        ImageFileError,
        OSError,
        EOFError,
        zlib.error,
        ValueError,
    ) as error:
        raise InputError(f"{path} is not a readable NIfTI image: {error}") from error
