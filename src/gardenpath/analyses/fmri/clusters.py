"""Tables of connected voxels."""

import numpy as np
import pandas as pd
import scipy

from gardenpath.core.volume import Volume
from gardenpath.responses.scans import Regions

COLUMNS = ["map", "voxels", "mm3", "x", "y", "z", "peak_z", "peak_p", "label"]


def find_clusters(
    name: str, z: Volume, p: np.ndarray, passes: np.ndarray, fewest: int, atlas: Regions | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Join passing voxels of one sign that share a face; also return the voxels kept.

    The label is the region at the peak or, if there is none, the cluster's commonest one.
    """
    rows, kept = [], np.zeros(passes.shape, bool)
    for sign in (1, -1):
        numbers, _ = scipy.ndimage.label(passes & (sign * z.data > 0))
        for indices in scipy.ndimage.value_indices(numbers, ignore_value=0).values():
            if len(indices[0]) < fewest:
                continue
            kept[indices] = True
            peak, places = np.argmax(sign * z.data[indices]), z.millimetres(np.transpose(indices))
            size = len(places) * abs(np.linalg.det(z.affine[:3, :3]))
            label = _label(atlas, places, int(peak))
            rows.append(
                (
                    name,
                    len(places),
                    size,
                    *places[peak],
                    z.data[indices][peak],
                    p[indices][peak],
                    label,
                )
            )
    table = pd.DataFrame(rows, columns=COLUMNS).astype(
        dict.fromkeys(COLUMNS, float) | {"map": "str", "label": "str", "voxels": int}
    )
    return table.sort_values("voxels", ascending=False, kind="stable"), kept


def _label(atlas: Regions | None, places: np.ndarray, peak: int) -> str | None:
    if atlas is None or atlas.image is None or not (rows := atlas.image.at(places)).any():
        return None
    return atlas.table["region"].iloc[(rows[peak] or np.bincount(rows[rows > 0]).argmax()) - 1]
