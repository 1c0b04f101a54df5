"""The crossed random-slopes model of Stanojević et al. (2022), sampled from cross-products.

    y ~ N(intercept + x·(slopes + participant's + region's), sigma²)

Priors: intercept N(0, 1), slopes N(0, 2.5), each group's SDs Exponential(1), and sigma half
Student-t(3, 0, 2.5). A sweep takes each grouping in turn. Given the other's effects, its own
integrate out, so its SDs and the population slopes are drawn free of them; then they are
drawn exactly. The two groupings are nearly independent a posteriori, so draws are too.
"""

from dataclasses import dataclass

import numpy as np

from gardenpath.core.defaults import Progress

_INTERCEPT_SD, _SLOPE_SD, _SIGMA_SCALE = 1.0, 2.5, 2.5
_GRID = 32
_GRID_STEP_IN_SDS = 0.6


@dataclass(frozen=True, eq=False)
class CrossProducts:
    """All that the likelihood needs. Column 0 of X is the constant; missing cells are zeros.

    Attributes
    ----------
    xx : (n_participants, n_regions, k + 1, k + 1)
    xy : (n_participants, n_regions, k + 1)
    yy : (n_participants, n_regions)
    """

    xx: np.ndarray
    xy: np.ndarray
    yy: np.ndarray

    def of_regions(self, regions: np.ndarray) -> CrossProducts:
        return CrossProducts(self.xx[:, regions], self.xy[:, regions], self.yy[:, regions])


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws, each shaped (n_chains, n_draws, …). The last axis has the constant first."""

    population: np.ndarray
    participants: np.ndarray
    regions: np.ndarray
    participant_sd: np.ndarray
    region_sd: np.ndarray
    sigma: np.ndarray


def sample(
    data: CrossProducts,
    rng: np.random.Generator,
    *,
    chains: int = 4,
    draws: int = 1000,
    warmup: int = 150,
    progress: Progress | None = None,
) -> Posterior:
    """Draw from the posterior. The chains run side by side, from scattered starts."""
    people, regions, width = data.xy.shape
    by_person = _Grouping(data.xx.sum(1), data.xy.sum(1), chains, rng)
    by_region = _Grouping(data.xx.sum(0), data.xy.sum(0), chains, rng)
    coupling = data.xx.transpose(0, 2, 1, 3).reshape(people * width, regions * width)
    rows, squares = data.xx[..., 0, 0].sum(), data.yy.sum()
    variance = squares / rows * rng.uniform(0.5, 2, chains)
    prior = np.diag([_INTERCEPT_SD**-2] + [_SLOPE_SD**-2] * (width - 1))
    kept: list[tuple[np.ndarray, ...]] = []
    for sweep in range(warmup + draws):
        if progress and sweep % 50 == 0:
            progress("Sampling", sweep, warmup + draws)
        by_person.update(by_region.effects.reshape(chains, -1) @ coupling.T, variance, prior)
        from_people = by_person.effects.reshape(chains, -1) @ coupling
        population = by_region.update(from_people, variance, prior)
        totals = by_region.effects + population[:, None]
        error = squares + by_person.error(by_person.effects) + by_region.error(totals)
        error += 2 * (totals.reshape(chains, -1) * from_people).sum(1)
        variance = _draw_variance(variance, np.maximum(error, 1e-12 * squares), rows, rng)
        if sweep < warmup:
            by_person.tune()
            by_region.tune()
        else:
            effects = by_person.effects.astype(np.float32), by_region.effects.astype(np.float32)
            kept.append(
                (population, *effects, by_person.sd.copy(), by_region.sd.copy(), variance**0.5)
            )
    return Posterior(*(np.stack(part, axis=1) for part in zip(*kept, strict=True)))


def _draw_variance(
    current: np.ndarray, error: np.ndarray, rows: float, rng: np.random.Generator
) -> np.ndarray:
    """Propose from the likelihood under a flat prior on sigma; accept by the real prior."""
    proposed = error / rng.chisquare(rows - 1, len(current))
    ratio = ((3 * _SIGMA_SCALE**2 + current) / (3 * _SIGMA_SCALE**2 + proposed)) ** 2
    return np.where(rng.random(len(current)) < ratio, proposed, current)


class _Grouping:
    """The participants, or the regions. Levels with the same XᵀX share all matrix work."""

    def __init__(
        self, xx: np.ndarray, xy: np.ndarray, chains: int, rng: np.random.Generator
    ) -> None:
        self._xy, self._rng = xy, rng
        self._designs, design_of, counts = np.unique(
            xx, axis=0, return_inverse=True, return_counts=True
        )
        self._design_of, self._counts = design_of.ravel(), counts.astype(float)
        self._members = np.eye(len(counts))[self._design_of]
        sizes, vectors = np.linalg.eigh(self._designs)
        self._roots = vectors * np.sqrt(np.maximum(sizes, 0))[:, None]
        levels, width = xy.shape
        self.sd = np.exp(rng.uniform(-4, 0, (chains, width))) * (np.arange(width) > 0)
        self.effects = np.zeros((chains, levels, width))
        self._steps = np.full(width, 0.05)
        self._recent: list[np.ndarray] = []

    def update(self, explained: np.ndarray, variance: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Draw the SDs, population slopes and effects, given the Xᵀy that others explain."""
        width = self.effects.shape[2]
        variance = variance[:, None, None]
        information = self._designs / variance[..., None]
        evidence = (self._xy - explained.reshape(self.effects.shape)) / variance
        # With a level's effect integrated out, its data give the population slopes the
        # precision (information⁻¹ + diag(sd²))⁻¹, and pull on them with `pull`.
        shrink = np.linalg.inv(np.eye(width) + information * self.sd[:, None, None] ** 2)
        precision, pull = shrink @ information, self._apply(shrink, evidence)

        population = self._draw_population(precision, pull, prior)
        pull -= self._apply(precision, population[:, None])
        for term in range(1, width):
            self._draw_sd(term, precision, pull)

        # Matheron's rule: correct a draw from the prior by the data, which needs no new factoring.
        spread = self.sd[:, None] ** 2
        fresh, noise = self._rng.standard_normal((2, *self.effects.shape))
        fresh *= self.sd[:, None]
        noise = self._apply(self._roots[None], noise) / np.sqrt(variance)
        self.effects = fresh + spread * (
            pull - noise - self._apply(precision, fresh - spread * noise)
        )
        return population

    def error(self, slopes: np.ndarray) -> np.ndarray:
        """Return these (n_chains, n_levels, k + 1) slopes' own part of the squared error."""
        return (slopes * (self._apply(self._designs[None], slopes) - 2 * self._xy)).sum((1, 2))

    def tune(self) -> None:
        """During warm-up, space each SD's grid by the spread of its recent draws."""
        self._recent.append(self.sd.copy())
        if len(self._recent) == 25:
            self._steps = _GRID_STEP_IN_SDS * np.std(self._recent[5:], axis=(0, 1)) + 1e-9
            self._recent = []

    def _apply(self, matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Multiply each level's vector by the matrix of its design."""
        if len(self._designs) == 1:
            return vectors @ matrices[:, 0].mT
        return (matrices[:, self._design_of] @ vectors[..., None])[..., 0]

    def _draw_population(
        self, precision: np.ndarray, pull: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        total = np.einsum("d,cdij->cij", self._counts, precision) + prior
        noise = np.linalg.cholesky(total) @ self._rng.standard_normal((*total.shape[:2], 1))
        return np.linalg.solve(total, pull.sum(1)[..., None] + noise)[..., 0]

    def _draw_sd(self, term: int, precision: np.ndarray, pull: np.ndarray) -> None:
        """Draw one SD from a grid placed at random around it, which is an exact Gibbs move.

        A change of variance is a rank-one change of each precision, made here in place.
        """
        chains = len(self.sd)
        stretch, shift = self._rng.random((2, chains, 1))
        steps = self._steps[term] * (0.5 + stretch) * (np.arange(_GRID) - np.floor(shift * _GRID))
        grid = np.abs(self.sd[:, term, None] + steps)
        changes = grid**2 - self.sd[:, term, None] ** 2
        column, own_pull = precision[..., term], pull[..., term]
        factors = 1 + changes[..., None] * column[:, None, :, term]
        fit = changes * ((1 / factors) @ (own_pull**2 @ self._members)[..., None])[..., 0]
        log_density = (fit - np.log(factors) @ self._counts) / 2 - grid
        chosen = (
            np.arange(chains),
            np.argmax(log_density + self._rng.gumbel(size=grid.shape), axis=1),
        )
        self.sd[:, term] = grid[chosen]
        scaled = column * (changes[chosen][:, None] / factors[chosen])[..., None]
        pull -= scaled[:, self._design_of] * own_pull[..., None]
        precision -= scaled[..., None] * column[..., None, :]
