"""One participant's cross-validated r² in every voxel, from cross-products."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

_BLOCKS = 5
_GAP_SECONDS = 20.0
_VOXELS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class _Part:
    """Cross-products of some scans: (k, k), (k, n_voxels) and (n_voxels,)."""

    xx: np.ndarray
    xy: np.ndarray
    yy: np.ndarray
    present: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray, present: np.ndarray) -> _Part:
        return cls(x.T @ x, x.T.astype(y.dtype) @ y, np.einsum("sv,sv->v", y, y), present)


class VoxelFits:
    """Each run is left out in turn; a lone run is cut into blocks with gaps beside them."""

    def __init__(self) -> None:
        self._runs: list[_Part] = []
        self._folds: list[tuple[_Part, _Part]] = []

    def add(
        self,
        regressors: np.ndarray,
        series: np.ndarray,
        present: np.ndarray,
        times: np.ndarray,
        *,
        alone: bool,
    ) -> None:
        """Take a run's cleaned regressors and series; neither is kept."""
        self._runs.append(whole := _Part.of(regressors, series, present))
        if not alone:
            self._folds.append((whole, whole))
            return
        gap = min(round(_GAP_SECONDS / np.median(np.diff(times))), len(times) // 20)
        edges = np.arange(_BLOCKS + 1) * len(times) // _BLOCKS
        for start, stop in pairwise(edges):
            spans = slice(start, stop), slice(max(0, start - gap), stop + gap)
            tested, withheld = (_Part.of(regressors[span], series[span], present) for span in spans)
            self._folds.append((tested, withheld))

    def solve(self, models: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Return each model's held-out r², and the slope of its last term, (n_models, n_voxels).

        A voxel is NaN unless it varies in at least two runs, or in the only one.
        """
        present = np.array([run.present for run in self._runs])
        r2, slopes = np.full((2, len(models), present.shape[1]), np.nan, np.float32)
        codes = np.packbits(present, axis=0).T.copy().view(f"S{-(-len(present) // 8)}").ravel()
        for code in np.unique(codes):
            voxels = np.flatnonzero(codes == code)
            if present[:, voxels[0]].sum() >= min(2, len(present)):
                for chunk in np.array_split(voxels, -(-len(voxels) // _VOXELS_AT_ONCE)):
                    r2[:, chunk], slopes[:, chunk] = self._solve(models, chunk)
        return r2, slopes

    def _solve(self, models: list[list[int]], voxels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Solve voxels that are present in the same runs."""
        runs = [run for run in self._runs if run.present[voxels[0]]]
        xx = np.sum([run.xx for run in runs], axis=0)
        xy = np.sum([run.xy[:, voxels] for run in runs], axis=0, dtype=float)
        explained, total = np.zeros((len(models), len(voxels))), np.zeros(len(voxels))
        for tested, withheld in self._folds:
            if tested.present[voxels[0]]:
                training, testing = xy - withheld.xy[:, voxels], tested.xy[:, voxels]
                total += tested.yy[voxels]
                for number, terms in enumerate(models):
                    square = np.ix_(terms, terms)
                    slopes = (
                        np.linalg.pinv((xx - withheld.xx)[square], hermitian=True) @ training[terms]
                    )
                    explained[number] += np.einsum(
                        "kv,kv->v", slopes, 2 * testing[terms] - tested.xx[square] @ slopes
                    )
        last = [
            (np.linalg.pinv(xx[np.ix_(terms, terms)], hermitian=True)[-1:] @ xy[terms]).sum(0)
            for terms in models
        ]
        return explained / total, np.array(last)
