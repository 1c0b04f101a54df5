"""The split into fitted and held-out fixations that all scanpath models share."""

import numpy as np
import pandas as pd

from gardenpath.analyses.eyes.marks import DURATION, Features
from gardenpath.core.errors import InputError
from gardenpath.responses.scanpaths import Scanpaths
from gardenpath.stats import resampling
from gardenpath.stats.cluster_test import BOOTSTRAP_DRAWS, FEWEST_CLUSTERS

FLAG_ONLY = "off words"
PARAMETER_COLUMNS = ["model", "parameter", "term", "reader", "estimate"]
_FEWEST_FIXATIONS = 50


class Split:
    """A scanpath's first fixation is neither fitted nor tested: its waiting time is unknown.

    Attributes
    ----------
    reader : each fixation's place in ``readers``
    values : each mark's value at each fixation
    mark_sets : the models that add marks, and which they add
    """

    def __init__(
        self,
        paths: Scanpaths,
        marks: pd.DataFrame,
        names: list[str],
        holdout: str,
        published: bool,
        seed: int,
    ) -> None:
        self.paths, self.published, self._seed = paths, published, seed
        path = pd.factorize(paths.fixations["scanpath"])[0]
        self.is_first = np.diff(path, prepend=-1) != 0
        self.reader, readers = pd.factorize(paths.fixations["reader"])
        self.readers = readers.tolist()
        units = {"reader": self.reader, "scanpath": path, "fixation": np.arange(len(path))}
        count = (unit := units[holdout.removesuffix("s")]).max() + 1
        held = max(1, round(count / (10 if published else 5)))
        chosen = (np.random.default_rng(seed).permutation(count) < held)[unit]
        self.tested, self.trained = chosen & ~self.is_first, ~chosen & ~self.is_first
        if self.trained.sum() < _FEWEST_FIXATIONS or not self.tested.any():
            raise InputError(
                f"With --holdout {holdout}, {self.trained.sum()} fixations are left to fit and "
                f"{self.tested.sum()} to test. At least {_FEWEST_FIXATIONS} are needed to fit."
            )
        # Readers are the independent units; with too few, the next best thing is taken.
        enough = (n for n, own in units.items() if len(set(own[self.tested])) >= FEWEST_CLUSTERS)
        self.cluster_name = "fixation" if published else next(enough, "fixation")
        self._clusters = pd.factorize(units[self.cluster_name][self.tested])[0]
        self.values = {name: np.append(marks[name], np.nan)[paths.places] for name in marks}
        self.values[DURATION] = np.log(paths.fixations["duration"].to_numpy())
        self.flagged = list(marks.columns)
        self.mark_sets = {f"+ {name}": [name] for name in names}
        self.mark_sets |= {"+ all marks": names} if names[1:] else {}

    def features(self, marks: list[str] | None, *, by_reader: bool = True) -> Features:
        """Without ``marks``, not even an empty list, there is no flag for fixations off words."""
        ranges = {}
        for name in marks or ():
            own = self.values[name][self.trained]
            if not len(known := own[np.isfinite(own)]):
                raise InputError(f"--mark {name} has no value for any fixated word.")
            ranges[name] = float(known.min()), float(known.max())
        readers = self.readers if by_reader and self.readers[1:] else []
        return Features(readers, ranges, [] if marks is None else self.flagged)

    def ladder(
        self, last: str, mark_sets: dict[str, list[str]]
    ) -> dict[str, tuple[str, list[str]]]:
        """Return the models that go on from the ``last`` one: what each extends, and its marks."""
        found: dict[str, tuple[str, list[str]]] = {FLAG_ONLY: (last, [])} if self.flagged else {}
        return found | {name: ([last, *found][-1], marks) for name, marks in mark_sets.items()}

    def compared(self, logliks: dict[str, np.ndarray], parents: dict[str, str]) -> pd.DataFrame:
        """Give each model's gain over the first, and over the one that it extends."""
        sums = pd.DataFrame(
            {name: np.bincount(self._clusters, own[self.tested]) for name, own in logliks.items()}
        )
        sizes, count = np.bincount(self._clusters)[:, None], self.tested.sum()
        table = pd.DataFrame({"model": list(sums), "loglik": sums.sum().to_numpy() / count})
        simpler = [parents.get(name, name) for name in sums]
        for names, base in (
            (("gain", "low", "high"), sums.columns[:1]),
            (("step", "step_low", "step_high"), simpler),
        ):
            gains = sums.to_numpy() - sums[base].to_numpy()
            bounds = resampling.bootstrap_ratios(
                gains, sizes, BOOTSTRAP_DRAWS, np.random.default_rng(self._seed)
            )
            table[list(names)] = np.column_stack([gains.sum(0) / count, *bounds])
        table.insert(5, "extends", [parents.get(name) for name in sums])
        table.loc[0, ["step", "step_low", "step_high"]] = np.nan
        return table.astype({"extends": "str"})
