"""Does a contour follow its text's structure, or repeat with its units?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.analyses.comparison import compare
from gardenpath.analyses.contours.structure import TEXT, Level, Structure
from gardenpath.analyses.word_table import FEWEST_STIMULI
from gardenpath.core.defaults import Progress
from gardenpath.core.result import Result

MOST_ORDERS = 20
_NEAR = (1, 2, 4)

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Regressions:
    """
    Attributes
    ----------
    rows : ``stimulus_id``, ``word_index``, ``sentence_index``, the response ``value``, and
        the baseline's ``length`` and ``previous``
    """

    rows: pd.DataFrame
    seed: int
    progress: Progress | None

    def structured(self, structures: dict[str, Structure]) -> pd.DataFrame:
        candidates = {}
        for name, structure in structures.items():
            groups = structure.predictors()
            groups["all"] = {key: values for own in groups.values() for key, values in own.items()}
            for group, own in groups.items():
                candidates[name, group] = {f"{name}_{key}": values for key, values in own.items()}
        table = self._compared({}, list(candidates.values()))["comparisons"]
        return _labelled(table, pd.DataFrame(list(candidates), columns=["structure", "group"]))

    def harmonic(
        self, scales: dict[str, Level], orders: int | None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return each scale's gain, and its sinusoids' weights."""
        baseline = {"in_text": scales[TEXT].offsets / scales[TEXT].lengths}
        for number, (name, level) in enumerate(scales.items()):
            for near in _NEAR if name != TEXT else ():
                baseline[f"near{number}_{near}"] = 1.0 * (level.from_boundary < near)
        # A test needs several clusters for each of its columns.
        is_by_text = self.rows["stimulus_id"].nunique() >= FEWEST_STIMULI
        clusters = len(
            self.rows.drop_duplicates(["stimulus_id", "sentence_index"][: 2 - is_by_text])
        )
        most = orders or min(MOST_ORDERS, max(1, clusters // 6))
        candidates = [
            sinusoids(level, max(1, min(most, level.lengths.max() // 2)), f"scale{number}_")
            for number, level in enumerate(scales.values())
        ]
        result = self._compared(baseline, candidates)
        weights, rows = result["coefficients"].set_index("term"), []
        for name, columns in zip(scales, candidates, strict=True):
            estimates, errors = (
                weights.loc[list(columns), key].to_numpy().reshape(-1, 2)
                for key in ("estimate", "se")
            )
            defined = np.where(np.isnan(estimates).all(1), np.nan, 1)
            sizes = (defined * np.sqrt(np.nansum(part**2, 1)) for part in (estimates, errors))
            rows += [
                (name, k, *row) for k, row in enumerate(zip(*estimates.T, *sizes, strict=True), 1)
            ]
        names = ["unit", "order", "sine", "cosine", "amplitude", "noise"]
        gains = _labelled(result["comparisons"], pd.DataFrame({"unit": list(scales)}))
        return gains, pd.DataFrame(rows, columns=names)

    def _compared(self, baseline: Columns, candidates: list[Columns]) -> Result:
        added = {key: values for own in candidates for key, values in own.items()}
        names = {key: key if key.isidentifier() else f"column{n}" for n, key in enumerate(added)}
        table = pd.DataFrame(baseline | {names[key]: values for key, values in added.items()})
        return compare(
            pd.concat([self.rows, table], axis=1),
            "value",
            baseline=" + ".join(["length", "previous", *baseline]),
            add=[
                f"model{n} = " + " + ".join(map(names.__getitem__, own))
                for n, own in enumerate(candidates)
            ],
            response_kind="other",
            seed=self.seed,
            progress=self.progress,
        )


def sinusoids(level: Level, orders: int, prefix: str = "") -> Columns:
    """Each unit is one period of the first order. They are computed once for each phase."""
    codes, phases = pd.factorize(level.offsets / level.lengths)
    return {
        f"{prefix}{wave.__name__}{k}": wave(2 * np.pi * k * phases).round(12)[codes]
        for k in range(1, orders + 1)
        for wave in (np.sin, np.cos)
    }


def _labelled(comparisons: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([labels, comparisons.drop(columns=["response", "candidate"])], axis=1)
