"""The regressors, on one timeline that all participants' scans share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from gardenpath.analyses.fmri.story import WORD_RATE, Story
from gardenpath.core.errors import InputError, log
from gardenpath.core.order import natural
from gardenpath.responses.scans import Run
from gardenpath.stats import hrf
from gardenpath.stats.regression import Basis

_COLLINEAR = 0.95
_BLOCK_SECONDS = 30.0


class Timeline:
    """Every moment of the story at which anyone was scanned.

    Each word-level term is convolved, made orthogonal to the word rate, centred and scaled
    to an SD of 1. A stretch is a section, or the part of one that a later run covers; each
    is convolved by itself.

    Attributes
    ----------
    rows : for each run, its scans' places on the timeline
    kernel : (n_moments, n_words) the response to each word
    heights : for each word-level term, its (n_words,) values
    regressors : (n_moments, n_terms)
    scales : what each convolved term was multiplied by
    """

    def __init__(
        self, story: Story, runs: Sequence[Run], terms: list[str], *, shape: str, high_pass: float
    ) -> None:
        self.terms, self.high_pass = terms, high_pass
        self._story, self._shape = story, shape
        self._lay_out(runs)
        self.kernel = scipy.sparse.vstack(
            [self._word_kernel(*stretch) for stretch in self._stretches], "csr"
        )
        self.heights = {term: story.heights(term) for term in terms if term not in story.tracks}
        self.word_rate = self._centred(self.kernel.sum(1))
        if not self.word_rate.any():
            raise InputError("No word falls within the scans. Are both timed on the same clock?")
        self.scales: dict[str, float] = {}
        self.regressors = np.column_stack([self._regressor(term) for term in terms])
        self._warned: set[tuple[str, str]] = set()

    def __len__(self) -> int:
        return len(self.times)

    def table(self) -> pd.DataFrame:
        sections = [self._story.sections[self._stretches[n][0]] for n in self.stretch_of_row]
        front = pd.DataFrame({"section": sections, "time": self.times})
        return pd.concat([front, pd.DataFrame(self.regressors, columns=self.terms)], axis=1)

    def drift(self) -> np.ndarray:
        """Return each stretch's constant and slow cosines, (n_moments, n_columns)."""
        return scipy.linalg.block_diag(
            *(hrf.drift(times, self.high_pass) for _, _, times in self._stretches)
        )

    def blocks(self) -> np.ndarray:
        """Return the first rows of equal blocks that last at least 30 s."""
        starts = []
        for number, (_, _, times) in enumerate(self._stretches):
            count = max(1, int(np.ptp(times) * len(times) / (len(times) - 1) / _BLOCK_SECONDS))
            starts += [
                np.argmax(self.stretch_of_row == number) + np.arange(count) * len(times) // count
            ]
        return np.concatenate(starts)

    def nuisance(self, run: Run) -> np.ndarray:
        """Return an orthonormal basis of a run's constant, drift and confounds."""
        columns = [
            hrf.drift(run.times, self.high_pass)[:, 1:],
            run.confounds.to_numpy().reshape(len(run.times), -1),
        ]
        basis = Basis.intercept(len(run.times)).extended(np.hstack(columns)).vectors
        if basis.shape[1] + len(self.terms) >= len(run.times):
            raise InputError(
                f"{run} has {len(run.times)} scans, too few for {len(self.terms)} terms and "
                f"{basis.shape[1]} drift and confound series."
            )
        return basis

    def _lay_out(self, runs: Sequence[Run]) -> None:
        ends: dict[tuple[str, str | None], float] = {}
        keys = {}
        for run in sorted(runs, key=lambda run: (run.times[0], natural(run.name))):
            # A later run on the same clock hears nothing of the words before the break.
            before = ends.get((run.subject, run.section), np.inf)
            keys[run] = (
                self._story.sections.index(str(run.section)),
                before if before < run.times[0] else -np.inf,
            )
            ends[run.subject, run.section] = run.times[-1]
        self.rows: dict[Run, np.ndarray] = {}
        self._stretches, first = [], 0
        for key in sorted(set(keys.values())):
            own = [run for run in runs if keys[run] == key]
            times = np.unique(np.concatenate([run.times.round(3) for run in own]))
            self.rows |= {run: first + np.searchsorted(times, run.times.round(3)) for run in own}
            self._stretches.append((*key, times))
            first += len(times)
        self.times = np.concatenate([times for _, _, times in self._stretches])
        lengths = [len(times) for _, _, times in self._stretches]
        self.stretch_of_row = np.repeat(np.arange(len(lengths)), lengths)

    def _word_kernel(self, section: int, after: float, times: np.ndarray) -> scipy.sparse.csr_array:
        heard = (self._story.section_of_word == section) & (self._story.times > after)
        return hrf.kernel(times, np.where(heard, self._story.times, np.inf), self._shape)

    def _regressor(self, term: str) -> np.ndarray:
        if term == WORD_RATE:
            values = self.word_rate
        elif term in self.heights:
            values = self._centred(self.kernel @ (self.heights[term] - self.heights[term].mean()))
            values -= self.word_rate * (values @ self.word_rate) / (self.word_rate @ self.word_rate)
        else:
            values = self._centred(np.concatenate([self._sound(term, *s) for s in self._stretches]))
        if not values.std() > 0:
            raise InputError(f"The term {term} does not vary during the scans.")
        self.scales[term] = 1 / values.std()
        return values * self.scales[term]

    def _sound(self, measure: str, section: int, after: float, times: np.ndarray) -> np.ndarray:
        track = self._story.tracks[measure][section]
        last_word = self._story.times[self._story.section_of_word == section].max()
        if not last_word - 10 < track.times[-1] < 10 * last_word + 100:
            raise InputError(
                f"--audio: {measure} for section {self._story.sections[section]!r} ends at "
                f"{track.times[-1]:g} s, but its words end at {last_word:g} s. "
                "Is it the right file?"
            )
        amounts = track.values * np.gradient(track.times) * (track.times > after)
        return hrf.kernel(times, track.times, self._shape) @ amounts

    def _centred(self, values: np.ndarray) -> np.ndarray:
        means = np.bincount(self.stretch_of_row, values) / np.bincount(self.stretch_of_row)
        return values - means[self.stretch_of_row]

    def check_separable(self, terms: list[str]) -> None:
        """Refuse a model in which one term is a combination of the others; warn if nearly."""
        columns = self.regressors[:, [self.terms.index(term) for term in terms]]
        correlations = np.atleast_2d(np.corrcoef(columns.T))
        for a, b in np.argwhere(np.triu(np.abs(correlations) > _COLLINEAR, 1)):
            if (pair := (terms[a], terms[b])) not in self._warned:
                self._warned.add(pair)
                message = "The regressors of %s and %s correlate at %.3f; consider dropping one."
                log.warning(message, *pair, correlations[a, b])
        if not (kept := Basis.intercept(len(self)).extended(columns).kept[1:]).all():
            raise InputError(
                f"The term {terms[np.argmin(kept)]} only repeats the others. Drop one."
            )


def cleaned(series: np.ndarray, nuisance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Take the nuisance out of (n_scans, n_channels) and z-score, in place.

    Also returns which channels are present. Constant or undefined ones are left as zeros.
    """
    nuisance = nuisance.astype(series.dtype)
    present = np.empty(series.shape[1], bool)
    width = max(64, 400_000 // len(series))
    for first in range(0, series.shape[1], width):
        part = series[:, first : first + width]
        with np.errstate(invalid="ignore"):
            values = part - part[0]
            before = np.einsum("sc,sc->c", values, values)
            values[:, ~np.isfinite(before)] = 0
            values -= nuisance @ (nuisance.T @ values)
            after = np.einsum("sc,sc->c", values, values)
            present[first : first + width] = varies = after > 1e-10 * before
        np.multiply(values, varies * np.sqrt(len(values) / np.where(varies, after, 1)), out=part)
    return series, present
