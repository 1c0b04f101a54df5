"""One round of sampling for all the predictors that can share it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gardenpath.core.defaults import TEXT
from gardenpath.core.journal import resumable
from gardenpath.lm.sampler import Sampler
from gardenpath.lm.sites import sites

if TYPE_CHECKING:
    from gardenpath.predictors.batch import Batch, Reading
    from gardenpath.predictors.sampled_measure import SampledMeasure


class SharedSamples:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._users: dict[tuple[Reading, Sampler], list[SampledMeasure]] = defaultdict(list)
        self._rows: dict[SampledMeasure, dict[int, list[Any]]] = {}

    def need(self, predictor: SampledMeasure, sampler: Sampler) -> None:
        self._users[predictor.reading, sampler].append(predictor)

    def values(self, predictor: SampledMeasure, sampler: Sampler) -> dict[str, np.ndarray]:
        if predictor not in self._rows:
            self._run(self._users[predictor.reading, sampler], sampler)
        rows, found = self._rows[predictor], {}
        for place, (name, unit) in enumerate(predictor.columns().items()):
            kind = object if unit == TEXT else float
            found[name] = np.full(len(self._batch.words), np.nan, kind)
            found[name][list(rows)] = [row[place] for row in rows.values()]
        return found

    def _run(self, users: list[SampledMeasure], sampler: Sampler) -> None:
        batch, reading = self._batch, users[0].reading
        wanted = np.array([user.wanted(batch) for user in users])

        def compute(words: list[int]) -> Iterator[tuple[int, list[list[Any] | None]]]:
            measurers = [user.measurer(batch) for user in users]
            after = any(user.needs_after for user in users)
            for site in sites(batch.tokenised(reading), words, sampler, after=after):
                pairs = zip(measurers, wanted[:, site.word], strict=True)
                yield site.word, [list(measure(site)) if used else None for measure, used in pairs]

        keys = [batch.cache_key(user) for user in users]
        results = resumable(
            {"predictors": keys} if all(keys) else None,
            np.flatnonzero(wanted.any(0)).tolist(),
            compute,
            f"Sampling from {reading.model}",
            batch.progress,
        )
        for place, user in enumerate(users):
            self._rows[user] = {word: rows[place] for word, rows in results.items() if rows[place]}
