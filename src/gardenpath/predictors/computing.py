"""Computing predictors a share of the texts at a time, and only where the cache lacks them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gardenpath.core.cache import Shelf, together
from gardenpath.core.defaults import KEPT, TEXT, Progress
from gardenpath.core.errors import InputError
from gardenpath.core.stimulus import Stimuli
from gardenpath.core.workers import mapped
from gardenpath.predictors.base import Predictor
from gardenpath.predictors.batch import Batch


@dataclass(eq=False)
class _Job:
    """One predictor's pieces: the texts or sentences whose values depend on nothing else.

    Attributes
    ----------
    identity : what the values depend on, besides the pieces
    parts : the values so far, indexed by word
    """

    predictor: Predictor
    identity: dict[str, Any]
    edges: np.ndarray
    digests: list[str]
    parts: list[pd.DataFrame]

    @classmethod
    def of(cls, predictor: Predictor, batch: Batch) -> _Job | None:
        if (inputs := batch.inputs_of(predictor)) is None:
            return None
        identity, by_word = inputs
        opens = (
            batch.starts_unit(predictor.piece)
            if predictor.piece
            else np.arange(len(batch.words)) == 0
        )
        edges = np.append(np.flatnonzero(opens), len(opens))
        marks = [batch.space_before & ~opens, *by_word]
        lines = [
            "\0".join(row)
            for row in zip(
                batch.words["word"], *(m.astype(str).tolist() for m in marks), strict=True
            )
        ]
        digests = [
            hashlib.sha256("\n".join(lines[start:stop]).encode(errors="surrogatepass")).hexdigest()[
                :32
            ]
            for start, stop in pairwise(edges.tolist())
        ]
        return cls(
            predictor,
            identity,
            edges,
            digests,
            Shelf(identity).find(digests, edges) if batch.cache else [],
        )

    @cached_property
    def originals(self) -> np.ndarray:
        """For each word, its place in the first piece that equals its own."""
        _, firsts, kinds = np.unique(self.digests, return_index=True, return_inverse=True)
        shifts = self.edges[firsts[kinds]] - self.edges[:-1]
        return np.arange(self.edges[-1]) + np.repeat(shifts, np.diff(self.edges))

    @property
    def missing(self) -> np.ndarray:
        wanted = self.originals == np.arange(self.edges[-1])
        for part in self.parts:
            wanted[part.index] = False
        return wanted

    def store(self, words: np.ndarray, values: pd.DataFrame, seal: str) -> None:
        numbers, sizes = np.unique(self.edges.searchsorted(words, "right") - 1, return_counts=True)
        Shelf(self.identity).add([self.digests[n] for n in numbers], sizes, values, seal)

    def whole(self) -> pd.DataFrame:
        values = pd.concat(self.parts).loc[self.originals].reset_index(drop=True)
        values.attrs = self.parts[0].attrs
        return values


def compute(
    predictors: Sequence[Predictor], batch: Batch, scheduler: str | None
) -> list[pd.DataFrame]:
    """Return each predictor's columns, with its facts in ``attrs``."""
    if batch.words.empty:
        return [pd.DataFrame(columns=list(one.columns()), dtype=float) for one in predictors]
    distinct = list(dict.fromkeys(predictors))
    # Quick predictors go first, so that their errors come before a long wait.
    quick = [one for one in distinct if not one.cached]
    found = dict(zip(quick, _evaluate(quick, batch), strict=True))
    jobs = {one: job for one in distinct if one.cached and (job := _Job.of(one, batch))}
    rest = [one for one in distinct if one not in found and one not in jobs]
    found |= dict(zip(rest, _evaluate(rest, batch), strict=True))
    shares = list(_shares(list(jobs.values()), batch))
    tasks = (
        (
            [job.predictor for job in group],
            [job.identity for job in group],
            batch.part(words),
            batch.options | {"progress": None if scheduler else progress},
            batch.sentence_ranks[words] if batch.knows_sentences else None,
        )
        for (group, words), progress in zip(shares, _scaled(batch.progress, shares), strict=True)
    )
    results = mapped(_evaluate_part, tasks, scheduler if shares else None)
    for done, (tables, (group, words)) in enumerate(zip(results, shares, strict=True), 1):
        for job, values in zip(group, tables, strict=True):
            job.parts.append(values.set_axis(words))
        if batch.cache:
            # A predictor that was resumed without the others would be batched and rounded anew.
            with together() as seal:
                for job, values in zip(group, tables, strict=True):
                    job.store(words, values, seal)
        if scheduler and batch.progress:
            batch.progress("Computing on the cluster", done, len(shares))
    found |= {one: job.whole() for one, job in jobs.items()}
    for predictor, values in found.items():
        values.attrs = values.attrs | predictor.review(batch, values)
    return [found[one] for one in predictors]


def _shares(jobs: list[_Job], batch: Batch) -> Iterator[tuple[list[_Job], np.ndarray]]:
    """Cut at the same texts whatever is cached, so that a resumed run rounds as a whole one."""
    text_starts = np.maximum.accumulate(np.where(batch.starts_text, np.arange(len(batch.words)), 0))
    groups: dict[tuple[int, int, bytes], list[_Job]] = defaultdict(list)
    undivided = {job.predictor.shared_work for job in jobs if not job.predictor.piece}
    for job in jobs:
        is_whole = job.predictor.shared_work in undivided
        size = len(text_starts) if is_whole else job.predictor.words_a_task
        missing = np.flatnonzero(job.missing)
        for words in np.split(missing, np.flatnonzero(np.diff(text_starts[missing] // size)) + 1):
            if len(words):
                groups[-size, int(words[0]), words.tobytes()].append(job)
    for key in sorted(groups):
        yield groups[key], np.frombuffer(key[2], np.int64)


def _scaled(
    progress: Progress | None, shares: list[tuple[list[_Job], np.ndarray]]
) -> Iterator[Progress | None]:
    """Turn each share's progress into words of all the shares that have the same predictors."""
    totals, done = Counter[tuple[_Job, ...]](), Counter[tuple[_Job, ...]]()
    for group, words in shares:
        totals[*group] += len(words)

    def report(before: int, size: int, total: int, task: str, now: int, steps: int) -> None:
        assert progress is not None
        progress(task, before + size * now // max(steps, 1), total)

    for group, words in shares:
        is_alone = progress is None or len(words) == totals[*group]
        yield progress if is_alone else partial(report, done[*group], len(words), totals[*group])
        done[*group] += len(words)


def _evaluate_part(
    predictors: list[Predictor],
    identities: list[dict[str, Any]],
    stimuli: Stimuli,
    options: dict[str, Any],
    sentence_ranks: np.ndarray | None,
) -> list[pd.DataFrame]:
    batch = Batch(stimuli, **options)
    if sentence_ranks is not None:
        batch.sentence_ranks = sentence_ranks
    for predictor, identity in zip(predictors, identities, strict=True):
        if (inputs := batch.inputs_of(predictor)) is None or inputs[0] != identity:
            raise InputError(
                f"{predictor.name}: a worker has another version of its model or files. Name the "
                "model's revision, as in NAME@COMMIT."
            )
    return _evaluate(predictors, batch)


def _evaluate(predictors: list[Predictor], batch: Batch) -> list[pd.DataFrame]:
    for predictor in predictors:
        predictor.declare(batch)
    tables = []
    for predictor in predictors:
        values, columns = pd.DataFrame(predictor(batch)), predictor.columns()
        if len(values) != len(batch.words) or set(values.columns) - {KEPT} != set(columns) - {KEPT}:
            raise ValueError(f"{predictor.name} must return its columns, with a value a word.")
        texts = [name for name in values if columns.get(name, TEXT) == TEXT]
        values = values.astype(dict.fromkeys(texts, "str")).replace([np.inf, -np.inf], np.nan)
        values.attrs = predictor.describe(batch)
        tables.append(values)
    return tables
